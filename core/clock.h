/* Elapsed time. */
#ifndef LYRE_CORE_CLOCK_H
#define LYRE_CORE_CLOCK_H

#include <time.h>

/* Seconds from an arbitrary start, on a clock that never steps back. */
static inline double lyre_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

#endif
