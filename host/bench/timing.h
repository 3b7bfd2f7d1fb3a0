/* Times one operation, and the two ceilings that bound them all. */
#ifndef LYRE_HOST_BENCH_TIMING_H
#define LYRE_HOST_BENCH_TIMING_H

#include "host/verify/cases/case.h"

typedef struct {
    double seconds, bytes, flops; /* of one call; seconds is 0 where the pass was not timed */
} lyre_timing;

/* Times the wanted passes that the operation has. The calls are recorded, so that no launch gap is
 * counted, and rotate among copies of the tensors, so that none is found in the cache. */
bool lyre_time_operation(lyre_device *device, const lyre_operation *operation,
                         const lyre_shape *shape, const bool wanted[LYRE_PASS_COUNT],
                         lyre_timing timings[LYRE_PASS_COUNT], lyre_error *error);

typedef struct {
    double flops_per_second; /* the best of square products up to 8,192 */
    double bytes_per_second; /* read plus written, streaming through up to 1 GiB */
} lyre_ceilings;

bool lyre_measure_ceilings(lyre_device *device, lyre_ceilings *ceilings, lyre_error *error);

#endif
