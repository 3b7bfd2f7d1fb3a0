#include "host/bench/svr.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/clock.h"
#include "core/svr_operations.h"
#include "host/bench/report.h"
#include "host/bench/years.h"
#include "host/classic/svr.h"

enum { PAPER_ROWS = 15120, TINY_ROWS = 200, MOST_REPEATS = 9, MOST_PHASES = 8 };

typedef struct {
    double prepare_seconds, seconds; /* the second includes the first */
    lyre_svr_result result;
} timed_solve;

static bool solve(lyre_device *device, const lyre_svr_data *data, timed_solve *timed,
                  lyre_error *error) {
    float weights[LYRE_SVR_MAX_COLUMNS];
    double start = lyre_seconds();
    lyre_svr *svr = lyre_svr_create(device, data, error);
    timed->prepare_seconds = lyre_seconds() - start;
    bool ok = svr && lyre_svr_fit(svr, &LYRE_SVR_DEFAULTS, weights, &timed->result, error);
    timed->seconds = lyre_seconds() - start;
    lyre_svr_free(svr);
    return ok;
}

static int by_seconds(const void *a, const void *b) {
    double difference = ((const timed_solve *)a)->seconds - ((const timed_solve *)b)->seconds;
    return (difference > 0) - (difference < 0);
}

/* Returns the object for this problem, which `report` owns. */
static json_t *time_solves(lyre_device *device, const lyre_svr_data *data, json_t *report,
                           lyre_error *error) {
    timed_solve first; /* it also loads code and grows the back end's scratch */
    timed_solve later[MOST_REPEATS];
    int repeats = device->is_gpu && data->rows > TINY_ROWS ? MOST_REPEATS : 3;
    bool ok = solve(device, data, &first, error);
    for (int i = 0; ok && i < repeats; i++)
        ok = solve(device, data, &later[i], error);
    if (!ok)
        return NULL;
    qsort(later, repeats, sizeof *later, by_seconds);
    const timed_solve *median = &later[repeats / 2];
    const lyre_svr_result *result = &median->result;
    printf("\nSVR on %d x %d: %d iterations to a gap of %.2g%s\n", data->rows, data->columns,
           result->iterations, result->gap, result->converged ? "" : ", not converged");
    printf("  %.3f ms, the median of %d: %.3f to prepare and %.3f to fit; the first took %.3f\n",
           1e3 * median->seconds, repeats, 1e3 * median->prepare_seconds,
           1e3 * (median->seconds - median->prepare_seconds), 1e3 * first.seconds);
    json_t *json =
        json_pack("{si si sf sf sf si sf sf sb}", "rows", data->rows, "columns", data->columns,
                  "seconds", median->seconds, "prepare_seconds", median->prepare_seconds,
                  "first_seconds", first.seconds, "iterations", result->iterations, "objective",
                  result->objective, "gap", result->gap, "converged", result->converged);
    return lyre_report_append(report, "svr", json, error) ? json : NULL;
}

static bool profile_solve(lyre_device *device, const lyre_svr_data *data, json_t *json,
                          lyre_error *error) {
    timed_solve timed;
    lyre_profile_entry phases[MOST_PHASES];
    device->ops->profile_begin(device);
    bool ok = solve(device, data, &timed, error);
    int count = device->ops->profile_end(device, phases, MOST_PHASES);
    if (ok)
        printf("  %-32s %5s %9s\n", "operation, run alone", "calls", "ms in all");
    for (const lyre_profile_entry *phase = phases; ok && phase < phases + count; phase++) {
        printf("  %-32s %5d %9.3f\n", phase->name, phase->calls, 1e3 * phase->seconds);
        json_t *item = json_pack("{ss si sf}", "name", phase->name, "calls", phase->calls,
                                 "total_seconds", phase->seconds);
        ok = lyre_report_append(json, "phases", item, error);
    }
    return ok;
}

static bool measure(lyre_device *device, int rows, int columns, json_t *report, lyre_error *error) {
    size_t bytes = sizeof(float) * rows * columns;
    lyre_years problem;
    bool ok = lyre_years_draw(&problem, rows, columns, 1, error);
    float *features = ok ? device->ops->allocate(device, bytes, error) : NULL;
    if (features) {
        lyre_svr_data data = {rows, columns, features, problem.years};
        device->ops->upload(device, features, problem.features, bytes);
        json_t *json =
            device->ops->wait(device, error) ? time_solves(device, &data, report, error) : NULL;
        ok = json && profile_solve(device, &data, json, error);
        device->ops->release(device, features);
    }
    lyre_years_free(&problem);
    return ok && features;
}

bool lyre_bench_svr(lyre_device *device, lyre_bench_shape shape, json_t *report,
                    lyre_error *error) {
    int columns = lyre_bench_architecture(shape)->hidden;
    if (shape == LYRE_SHAPE_TINY)
        return measure(device, TINY_ROWS, columns, report, error);
    return measure(device, PAPER_ROWS, columns, report, error) &&
           (!device->is_gpu || measure(device, 10 * PAPER_ROWS, columns, report, error));
}
