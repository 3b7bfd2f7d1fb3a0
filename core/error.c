#include "core/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool lyre_fail(lyre_error *error, const char *format, ...) {
    lyre_error formatted; /* the arguments may include the message that this one replaces */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(formatted.message, sizeof formatted.message, format, arguments);
    va_end(arguments);
    *error = formatted;
    return false;
}

bool lyre_fail_errno(lyre_error *error, const char *format, ...) {
    int cause = errno;
    lyre_error formatted;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(formatted.message, sizeof formatted.message, format, arguments);
    va_end(arguments);
    return lyre_fail(error, "%s: %s", formatted.message, strerror(cause));
}
