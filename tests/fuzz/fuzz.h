/* What the libFuzzer targets share. */
#ifndef LYRE_TESTS_FUZZ_FUZZ_H
#define LYRE_TESTS_FUZZ_FUZZ_H

#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/files.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Like assert, but in release builds too. */
#define require(condition) fuzz_require(condition, #condition, __LINE__)

static inline void fuzz_require(bool holds, const char *condition, int line) {
    if (holds)
        return;
    (void)fprintf(stderr, "line %d: %s does not hold\n", line, condition);
    abort();
}

/* The path of a file in memory that holds these bytes until the next call. */
static inline const char *fuzz_file(const void *data, size_t size) {
    static int file = -1;
    static char path[32];
    if (file < 0) {
        file = memfd_create("input", 0);
        (void)snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    }
    require(ftruncate(file, (off_t)size) == 0 && pwrite(file, data, size, 0) == (ssize_t)size);
    return path;
}

#endif
