/* Times the SVR solver, from features in device memory to weights on the host. */
#ifndef LYRE_HOST_BENCH_SVR_H
#define LYRE_HOST_BENCH_SVR_H

#include "host/bench/bench.h"

/* The problem is as wide as the model, and as tall as the paper's training split unless the shape
 * is tiny. A GPU also gets ten times the rows. Each is printed, and added to report["svr"]. */
bool lyre_bench_svr(lyre_device *device, lyre_bench_shape shape, json_t *report, lyre_error *error);

#endif
