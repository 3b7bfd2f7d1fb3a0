/* What one run of the benchmark keeps between its measurements. Each measurement has a device of
 * its own, so that its peak memory is its own and its variants can differ. */
#ifndef LYRE_HOST_BENCH_SESSION_H
#define LYRE_HOST_BENCH_SESSION_H

#include "host/bench/bench.h"

typedef struct {
    const lyre_bench_options *options;
    float *weights; /* NULL until lyre_session_load_weights */
    char *tuning;   /* carried from device to device, so that each product is tuned once */
} lyre_bench_session;

bool lyre_session_load_weights(lyre_bench_session *session, lyre_error *error);
void lyre_session_free(lyre_bench_session *session);

/* `variants` go on top of the options' own, and may be "". Without `tuned`, the device starts with
 * none of the earlier ones' choices. */
lyre_device *lyre_session_open(const lyre_bench_session *session, const char *variants, bool tuned,
                               lyre_error *error);
/* `tuned` is as at the opening. */
void lyre_session_close(lyre_bench_session *session, lyre_device *device, bool tuned);

#endif
