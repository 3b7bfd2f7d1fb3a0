/* time_tokenizer MODEL FILE: encodes the file's NUL-terminated texts once, uncut, on OpenMP's
 * threads with new encoders. Prints the seconds, the number of ids and their sum. */
#include <inttypes.h>
#include <string.h>

#include "core/clock.h"
#include "core/files.h"
#include "tokenizer/tokenizer.h"

typedef struct {
    const char **starts; /* [count + 1] */
    size_t count;
    int32_t *ids; /* each thread fills a part of its own */
} batch;

static bool split_texts(const lyre_bytes *file, batch *texts, lyre_error *error) {
    for (size_t i = 0; i < file->size; i++)
        texts->count += !file->data[i];
    texts->starts = (const char **)lyre_allocate(texts->count + 1, sizeof(char *), error);
    texts->ids = lyre_allocate(file->size + texts->count, sizeof *texts->ids, error);
    if (!texts->starts || !texts->ids)
        return false;
    texts->starts[0] = file->data;
    for (size_t i = 0; i < texts->count; i++)
        texts->starts[i + 1] = strchr(texts->starts[i], 0) + 1;
    return true;
}

/* As with the peers, all ids are kept, in memory that has not been touched before. */
static bool time_batch(const lyre_tokenizer *tokenizer, const batch *texts, lyre_error *error) {
    uint64_t count = 0, sum = 0;
    double start = lyre_seconds(), seconds = 0;
    bool ok = true;
#pragma omp parallel reduction(+ : count, sum) reduction(max : seconds) reduction(&& : ok)
    {
        lyre_error ignored;
        lyre_encoder *encoder = lyre_encoder_create(tokenizer, &ignored);
        ok = encoder != NULL;
        int32_t *ids = NULL;
#pragma omp for schedule(static) nowait
        for (size_t i = 0; i < texts->count; i++) {
            const char *text = texts->starts[i];
            size_t length = (size_t)(texts->starts[i + 1] - text) - 1;
            ids = ids ? ids : texts->ids + (text - texts->starts[0]) + i;
            count += ok ? lyre_encode(encoder, text, length, ids + count, length + 2).count : 0;
        }
        seconds = lyre_seconds() - start;
        for (size_t i = 0; ids && i < count; i++)
            sum += (uint64_t)ids[i];
        lyre_encoder_free(encoder);
    }
    printf("%.6f %" PRIu64 " %" PRIu64 "\n", seconds, count, sum);
    return ok || lyre_fail(error, "out of memory");
}

int main(int argc, char **argv) {
    lyre_error error = {"usage: time_tokenizer MODEL FILE"};
    lyre_tokenizer *tokenizer = argc == 3 ? lyre_tokenizer_load(argv[1], &error) : NULL;
    lyre_bytes file = {0};
    batch texts = {0};
    bool ok = tokenizer && lyre_read_file(argv[2], SIZE_MAX, &file, &error) &&
              split_texts(&file, &texts, &error) && time_batch(tokenizer, &texts, &error);
    if (!ok)
        (void)fprintf(stderr, "%s\n", error.message);
    free((void *)texts.starts);
    free(texts.ids);
    lyre_bytes_free(&file);
    lyre_tokenizer_free(tokenizer);
    return !ok;
}
