#include "host/classic/svr.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "core/svr_operations.h"

enum {
    BATCH_ITERATIONS = 10,
    MAX_RETUNINGS = 4, /* in one fit; ADMM is sure to converge only once rho stays put */
    ALIGNMENT = 256
};

struct lyre_svr {
    lyre_device *device;
    char *memory; /* the one device allocation that `problem` points into */
    lyre_svr_problem problem;
    lyre_svr_settings settings;
    double target_mean;
    double spread; /* the targets' mean distance from their mean */
    double means[LYRE_SVR_MAX_COLUMNS];
    float weights[LYRE_SVR_MAX_COLUMNS + 1];
};

static bool check_data(const lyre_svr_data *data, lyre_error *error) {
    if (data->rows < 1 || data->rows > LYRE_SVR_MAX_ROWS)
        return lyre_fail(error, "the SVR takes 1 to %d rows, not %d", LYRE_SVR_MAX_ROWS,
                         data->rows);
    if (data->columns < 1 || data->columns > LYRE_SVR_MAX_COLUMNS)
        return lyre_fail(error, "the SVR takes 1 to %d features, not %d", LYRE_SVR_MAX_COLUMNS,
                         data->columns);
    for (int row = 0; row < data->rows; row++) {
        if (!isfinite(data->targets[row]))
            return lyre_fail(error, "the SVR's target in row %d is not a finite number", row + 1);
    }
    return true;
}

static bool check_options(const lyre_svr_options *options, lyre_error *error) {
    if (!(options->c > 0 && isfinite(options->c)))
        return lyre_fail(error, "the SVR's C must be above 0, not %g", options->c);
    if (!(options->epsilon >= 0 && isfinite(options->epsilon)))
        return lyre_fail(error, "the SVR's epsilon must be 0 or more, not %g", options->epsilon);
    if (!(options->tolerance > 0 && options->tolerance < 1))
        return lyre_fail(error, "the SVR's tolerance must lie between 0 and 1, not %g",
                         options->tolerance);
    return options->max_iterations > 0 ||
           lyre_fail(error, "the SVR needs at least 1 iteration, not %d", options->max_iterations);
}

static void *take(char *memory, size_t *used, size_t bytes) {
    size_t offset = *used;
    *used += lyre_round_up(bytes, ALIGNMENT);
    return memory ? memory + offset : NULL;
}

/* Returns the bytes needed; `memory` may be NULL. */
static size_t lay_out(lyre_svr_problem *problem, char *memory) {
    size_t rows = problem->rows;
    size_t stride = problem->stride;
    size_t used = 0;
    problem->centred = take(memory, &used, rows * stride * sizeof(float));
    problem->means = take(memory, &used, stride * sizeof(double));
    problem->targets = take(memory, &used, rows * sizeof(float));
    problem->gram = take(memory, &used, stride * stride * sizeof(double));
    problem->factor = take(memory, &used, stride * stride * sizeof(double));
    problem->state = take(memory, &used, rows * sizeof(lyre_svr_row));
    problem->weights = take(memory, &used, (stride + 1) * sizeof(float));
    problem->settings = take(memory, &used, sizeof(lyre_svr_settings));
    problem->progress = take(memory, &used, sizeof(lyre_svr_progress));
    return used;
}

static bool upload_targets(lyre_svr *svr, const float *targets, lyre_error *error) {
    int rows = svr->problem.rows;
    float *centred = lyre_allocate(rows, sizeof *centred, error);
    lyre_svr_row *state = centred ? lyre_allocate(rows, sizeof *state, error) : NULL;
    if (!state) {
        free(centred);
        return false;
    }
    double sum = 0;
    for (int row = 0; row < rows; row++)
        sum += targets[row];
    svr->target_mean = sum / rows;
    double distance = 0;
    for (int row = 0; row < rows; row++) {
        centred[row] = (float)(targets[row] - svr->target_mean);
        state[row].residual = centred[row]; /* as the weights start at zero */
        distance += fabsf(centred[row]);
    }
    svr->spread = distance > 0 ? distance / rows : 1;
    svr->device->ops->upload(svr->device, (float *)svr->problem.targets, centred,
                             rows * sizeof *centred);
    svr->device->ops->upload(svr->device, svr->problem.state, state, rows * sizeof *state);
    free(centred);
    free(state);
    return true;
}

/* ADMM is quickest with a ramp between the size of the residuals and that of the targets. */
static float ramp_for(const lyre_svr *svr, double mean_residual) {
    double share = fmin(fmax(mean_residual / svr->spread, 1e-3), 1);
    return (float)(0.6 * svr->spread * sqrt(share));
}

static bool prepare(lyre_svr *svr, const float *targets, lyre_error *error) {
    lyre_device *device = svr->device;
    const lyre_svr_problem *problem = &svr->problem;
    device->ops->svr->centre(device, problem);
    device->ops->svr->gram(device, problem);
    device->ops->zero(device, problem->weights, (problem->stride + 1) * sizeof(float));
    if (!upload_targets(svr, targets, error) ||
        !device->ops->download(device, svr->means, problem->means,
                               problem->columns * sizeof(double), error))
        return false;
    for (int column = 0; column < problem->columns; column++) {
        if (!isfinite(svr->means[column]))
            return lyre_fail(error, "the SVR's feature %d is not a finite number in every row",
                             column + 1);
    }
    svr->settings.ramp = ramp_for(svr, svr->spread);
    return true;
}

lyre_svr *lyre_svr_create(lyre_device *device, const lyre_svr_data *data, lyre_error *error) {
    lyre_svr *svr = check_data(data, error) ? lyre_allocate(1, sizeof *svr, error) : NULL;
    if (!svr)
        return NULL;
    svr->device = device;
    svr->problem = (lyre_svr_problem){
        .rows = data->rows,
        .columns = data->columns,
        .stride = (int)lyre_round_up(data->columns, LYRE_SVR_COLUMN_MULTIPLE),
        .features = data->features,
    };
    svr->memory = device->ops->allocate(device, lay_out(&svr->problem, NULL), error);
    lay_out(&svr->problem, svr->memory);
    if (svr->memory && prepare(svr, data->targets, error))
        return svr;
    lyre_svr_free(svr);
    return NULL;
}

void lyre_svr_free(lyre_svr *svr) {
    if (svr && svr->memory)
        svr->device->ops->release(svr->device, svr->memory);
    free(svr);
}

static void apply_settings(lyre_svr *svr) {
    lyre_device *device = svr->device;
    device->ops->upload(device, (lyre_svr_settings *)svr->problem.settings, &svr->settings,
                        sizeof svr->settings);
    device->ops->svr->factor(device, &svr->problem);
}

static void batch_body(void *argument) {
    const lyre_svr *svr = argument;
    for (int i = 0; i < BATCH_ITERATIONS; i++)
        svr->device->ops->svr->iterate(svr->device, &svr->problem);
    svr->device->ops->join(svr->device);
}

static void queue_batch(lyre_svr *svr, int slot) {
    lyre_device *device = svr->device;
    /* No other solver has this address until it is released, and that drops the recordings. */
    uint64_t key = ~(uint64_t)(uintptr_t)svr->memory;
    device->ops->replay(device, key, batch_body, svr);
    device->ops->read_begin(device, slot, svr->problem.progress, sizeof(lyre_svr_progress));
}

/* A new ramp costs a new factor, so it must be well away from the old one. */
static bool retune(lyre_svr *svr, const lyre_svr_progress *progress) {
    float ramp = ramp_for(svr, progress->loss / svr->problem.rows + svr->settings.epsilon);
    if (ramp < 2 * svr->settings.ramp && 2 * ramp > svr->settings.ramp)
        return false;
    svr->settings.ramp = ramp;
    apply_settings(svr);
    return true;
}

/* The host stays a batch ahead of what it has read. The device stops itself, so the last batch
 * changes nothing, and no decision here depends on timing. */
static bool iterate_until_stopped(lyre_svr *svr, lyre_svr_progress *progress, lyre_error *error) {
    int retunings = 0;
    queue_batch(svr, 0);
    for (int slot = 0;; slot = 1 - slot) {
        queue_batch(svr, 1 - slot);
        if (!svr->device->ops->read_end(svr->device, slot, progress, error))
            return false;
        if (progress->stopped)
            return true;
        if (retunings < MAX_RETUNINGS)
            retunings += retune(svr, progress);
    }
}

static bool read_model(lyre_svr *svr, float *weights, double *intercept, lyre_error *error) {
    const lyre_svr_problem *problem = &svr->problem;
    if (!svr->device->ops->download(svr->device, svr->weights, problem->weights,
                                    (problem->stride + 1) * sizeof(float), error))
        return false;
    *intercept = svr->target_mean + svr->weights[problem->stride];
    for (int column = 0; column < problem->columns; column++) {
        weights[column] = svr->weights[column];
        *intercept -= svr->means[column] * weights[column];
    }
    return true;
}

bool lyre_svr_fit(lyre_svr *svr, const lyre_svr_options *options, float *weights,
                  lyre_svr_result *result, lyre_error *error) {
    if (!check_options(options, error))
        return false;
    svr->settings.c = options->c;
    svr->settings.epsilon = (float)options->epsilon;
    svr->settings.tolerance = options->tolerance;
    svr->settings.max_iterations = options->max_iterations;
    apply_settings(svr);
    svr->device->ops->zero(svr->device, svr->problem.progress, sizeof(lyre_svr_progress));

    lyre_svr_progress progress;
    if (!iterate_until_stopped(svr, &progress, error))
        return false;
    double gap = progress.objective - progress.bound;
    if (!isfinite(gap))
        return lyre_fail(error, "the SVR overflowed; scale down its features, its targets or C");
    *result = (lyre_svr_result){.objective = progress.objective,
                                .gap = gap > 0 ? gap / progress.objective : 0,
                                .iterations = progress.iterations,
                                .converged = progress.converged};
    return read_model(svr, weights, &result->intercept, error);
}
