/* Errors as values. A function that can fail returns false or NULL and fills the caller's
 * lyre_error with one message that names the cause and the mend. */
#ifndef LYRE_CORE_ERROR_H
#define LYRE_CORE_ERROR_H

#include <stdbool.h>

typedef struct {
    char message[1024];
} lyre_error;

/* Both return false, so that a caller can write `return lyre_fail(...)`. */
bool lyre_fail(lyre_error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Appends ": " and the text for errno. */
bool lyre_fail_errno(lyre_error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
