/* Times the operations of a training step one by one, at the step's own shapes. The last layer's
 * work on one row a song, and the head, are too small to be listed; the profile shows them. */
#ifndef LYRE_HOST_BENCH_KERNELS_H
#define LYRE_HOST_BENCH_KERNELS_H

#include "host/bench/timing.h"
#include "host/bench/workload.h"

enum { LYRE_MAX_KERNELS = 32 };

typedef struct {
    char name[48];
    int calls; /* in a training step */
    lyre_timing timing;
} lyre_kernel_time;

typedef struct {
    int count;
    lyre_kernel_time kernels[LYRE_MAX_KERNELS];
} lyre_kernel_table;

/* Times those whose name starts with `prefix`. After a failure the table has the earlier ones. */
bool lyre_time_kernels(lyre_device *device, const lyre_workload *workload, const char *prefix,
                       lyre_kernel_table *table, lyre_error *error);

#endif
