/* Each function prints one measurement and adds it to a JSON object. Ceilings that were not
 * measured are zero, and the figures that need them are then left out. */
#ifndef LYRE_HOST_BENCH_REPORT_H
#define LYRE_HOST_BENCH_REPORT_H

#include "host/bench/kernels.h"
#include "host/bench/steps.h"

bool lyre_report_device(json_t *report, const lyre_device *device,
                        const lyre_bench_options *options, lyre_error *error);
bool lyre_report_ceilings(json_t *report, lyre_ceilings ceilings, lyre_error *error);
/* Returns the object for the batch size's measurements, which `report` owns. */
json_t *lyre_report_batch(json_t *report, const lyre_workload *workload, lyre_error *error);

bool lyre_report_steps(json_t *batch, const lyre_workload *workload, bool training, double seconds,
                       size_t peak_bytes, lyre_ceilings ceilings, lyre_error *error);
bool lyre_report_kernels(json_t *batch, const lyre_kernel_table *table, lyre_ceilings ceilings,
                         lyre_error *error);
bool lyre_report_profile(json_t *batch, const lyre_step_profile *profile, lyre_error *error);

/* Appends `item` to the array `key`, making it if need be. It takes the reference, or NULL. */
bool lyre_report_append(json_t *object, const char *key, json_t *item, lyre_error *error);

#endif
