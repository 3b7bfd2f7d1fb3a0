#include "host/bench/bench.h"

#include "host/bench/report.h"
#include "host/bench/session.h"
#include "host/bench/svr.h"

typedef struct {
    lyre_bench_session session;
    lyre_ceilings ceilings;
    lyre_workload workload;
    json_t *batch;
} benchmark;

static bool measure_kernels(benchmark *b, lyre_device *device, lyre_error *error) {
    const char *only = b->session.options->only;
    lyre_kernel_table table;
    bool ok = lyre_time_kernels(device, &b->workload, only, &table, error);
    if (ok && table.count == 0)
        return lyre_fail(error, "no kernel's name starts with '%s'; leave out --only to list them",
                         only);
    return lyre_report_kernels(b->batch, &table, b->ceilings, error) && ok;
}

static bool measure_steps(benchmark *b, lyre_device *device, bool training, lyre_error *error) {
    /* A card starts fast, and takes about a second to settle at its power limit. */
    double timed_seconds = device->is_gpu ? 1.5 : 0.5;
    double seconds = 0;
    return lyre_time_steps(device, &b->workload, b->session.weights, training, timed_seconds,
                           &seconds, error) &&
           lyre_report_steps(b->batch, &b->workload, training, seconds,
                             device->ops->peak_bytes(device), b->ceilings, error);
}

static bool measure_profile(benchmark *b, lyre_device *device, lyre_error *error) {
    lyre_step_profile profile;
    return lyre_profile_step(device, &b->workload, b->session.weights, &profile, error) &&
           lyre_report_profile(b->batch, &profile, error);
}

static bool measure_part(benchmark *b, lyre_bench_part part, lyre_error *error) {
    if (part != LYRE_BENCH_KERNELS && !lyre_session_load_weights(&b->session, error))
        return false;
    bool tuned = part != LYRE_BENCH_INFERENCE; /* as in `lyre predict` */
    lyre_device *device = lyre_session_open(&b->session, "", tuned, error);
    if (!device)
        return false;
    bool ok = part == LYRE_BENCH_KERNELS   ? measure_kernels(b, device, error)
              : part == LYRE_BENCH_PROFILE ? measure_profile(b, device, error)
                                           : measure_steps(b, device, tuned, error);
    lyre_session_close(&b->session, device, tuned);
    return ok;
}

static bool needs_songs(const lyre_bench_options *options) {
    for (lyre_bench_part part = LYRE_BENCH_TRAINING; part <= LYRE_BENCH_PROFILE; part++) {
        if (options->parts[part])
            return true;
    }
    return false;
}

static bool measure_batch_size(benchmark *b, int batch_size, json_t *report, lyre_error *error) {
    const lyre_bench_options *options = b->session.options;
    bool ok = lyre_workload_make(&b->workload, options, batch_size, error);
    b->batch = ok ? lyre_report_batch(report, &b->workload, error) : NULL;
    ok = b->batch != NULL;
    for (lyre_bench_part part = LYRE_BENCH_TRAINING; ok && part <= LYRE_BENCH_PROFILE; part++)
        ok = !options->parts[part] || measure_part(b, part, error);
    lyre_workload_free(&b->workload);
    return ok;
}

bool lyre_bench_run(const lyre_bench_options *options, json_t *report, lyre_error *error) {
    lyre_bench_options settled = *options;
    benchmark b = {.session = {.options = &settled}};
    lyre_device *device = lyre_session_open(&b.session, "", false, error);
    if (!device)
        return false;
    settled.device = device->is_gpu ? LYRE_DEVICE_CUDA : LYRE_DEVICE_CPU;
    const int *sizes = NULL;
    int size_count = lyre_bench_batch_sizes(options, device->is_gpu, &sizes);
    bool ok = lyre_report_device(report, device, options, error);
    if (ok && options->parts[LYRE_BENCH_CEILINGS])
        ok = lyre_measure_ceilings(device, &b.ceilings, error) &&
             lyre_report_ceilings(report, b.ceilings, error);
    if (ok && options->parts[LYRE_BENCH_SVR])
        ok = lyre_bench_svr(device, options->shape, report, error);
    lyre_session_close(&b.session, device, false);

    for (int i = 0; ok && needs_songs(options) && i < size_count; i++)
        ok = measure_batch_size(&b, sizes[i], report, error);
    lyre_session_free(&b.session);
    return ok;
}
