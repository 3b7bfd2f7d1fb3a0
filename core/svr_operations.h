/* The operations over which the SVR solver is written, and the arithmetic that every back end
 * shares. docs/svr.md derives them. With X and y centred, the problem is to minimise
 *
 *     |w|^2 / 2 + C sum(max(0, |r| - epsilon)),   r = y - X w - b.
 *
 * Pointers are to device memory, which the solver owns. No type depends on the device's precision.
 * The operations are queued like those of core/backend.h. */
#ifndef LYRE_CORE_SVR_OPERATIONS_H
#define LYRE_CORE_SVR_OPERATIONS_H

#include <math.h>

#include "core/backend.h"

enum { LYRE_SVR_COLUMN_MULTIPLE = 128, LYRE_SVR_MAX_COLUMNS = 2048 };

/* They live on the device, so that one recording serves every C. */
typedef struct {
    double c, tolerance;
    float epsilon;
    float ramp; /* C / rho: how far past epsilon a dual takes to climb from 0 to 1 */
    int max_iterations;
} lyre_svr_settings;

/* Zeroed at the start of a fit. Once `stopped` is set it describes the weights as they stand. */
typedef struct {
    double objective, bound; /* the optimum lies between them */
    double loss;             /* the sum over rows, without C */
    int iterations;
    bool converged, stopped;
} lyre_svr_progress;

/* What ADMM keeps for one row. */
typedef struct {
    float residual; /* its copy of r, which the loss acts on */
    float dual;     /* the dual variable over C, in [-1, 1] */
} lyre_svr_row;

typedef struct {
    int rows, columns;
    int stride;            /* `columns` rounded up to LYRE_SVR_COLUMN_MULTIPLE */
    const float *features; /* [rows, columns], read by `centre` alone */
    double *means;         /* [stride] */
    float *centred;        /* X: [rows, stride], zero past `columns` */
    const float *targets;  /* y: [rows] */
    double *gram;          /* [stride, stride], of which only the lower triangle counts */
    double *factor;        /* [stride, stride], in a form of the back end's choosing */
    lyre_svr_row *state;   /* [rows] */
    float *weights;        /* [stride + 1]: w, then b */
    const lyre_svr_settings *settings;
    lyre_svr_progress *progress;
} lyre_svr_problem;

struct lyre_svr_backend {
    /* Writes `means` and `centred`. */
    void (*centre)(lyre_device *, const lyre_svr_problem *);
    /* gram = X'X. Sums may run in float over at most 512 rows at a time. */
    void (*gram)(lyre_device *, const lyre_svr_problem *);
    /* Makes ready to solve with `gram`, its diagonal replaced by lyre_svr_diagonal. Where that
     * overflows, the weights come out as NaN. */
    void (*factor)(lyre_device *, const lyre_svr_problem *);
    /* Does nothing once stopped. Otherwise it runs lyre_svr_update_row on every row, and then
     * lyre_svr_judge. Unless that stops it, b += mean(pull) and w += solve(X' pull - ridge w). */
    void (*iterate)(lyre_device *, const lyre_svr_problem *);
};

/* The sums over rows that one pass gives, beside X' pull and X' dual. */
enum { LYRE_SVR_LOSS, LYRE_SVR_GAIN, LYRE_SVR_DUALS, LYRE_SVR_PULLS, LYRE_SVR_SUMS };

LYRE_ANY_DEVICE double lyre_svr_ridge(const lyre_svr_settings *settings) {
    return settings->ramp / settings->c;
}

/* The margin outweighs the rounding in X'X, so the matrix stays positive definite at any C. It only
 * damps the step: the weights at which the step is zero do not depend on the matrix. */
LYRE_ANY_DEVICE double lyre_svr_diagonal(const lyre_svr_settings *settings, double of_gram) {
    return of_gram < INFINITY ? of_gram * (1 + 1e-4) + lyre_svr_ridge(settings) : NAN;
}

/* The proximal step of the loss and the dual step, given x.w + b. Returns the row's pull on w. */
LYRE_ANY_DEVICE float lyre_svr_update_row(const lyre_svr_settings *settings, float target,
                                          float prediction, lyre_svr_row *row,
                                          float sums[LYRE_SVR_SUMS]) {
    const float relaxation = 1.8F; /* plain ADMM is 1, and takes about half as long again */
    float residual = target - prediction;
    float point = row->residual + relaxation * (residual - row->residual);
    point += settings->ramp * row->dual;
    float climbed = (fabsf(point) - settings->epsilon) / settings->ramp;
    row->dual = copysignf(climbed < 0 ? 0 : climbed > 1 ? 1 : climbed, point);
    row->residual = point - settings->ramp * row->dual;
    float pull = settings->ramp * row->dual + (residual - row->residual);

    float excess = fabsf(residual) - settings->epsilon;
    sums[LYRE_SVR_LOSS] += excess < 0 ? 0 : excess;
    sums[LYRE_SVR_GAIN] += target * row->dual - settings->epsilon * fabsf(row->dual);
    sums[LYRE_SVR_DUALS] += row->dual;
    sums[LYRE_SVR_PULLS] += pull;
    return pull;
}

/* Ends a pass, given |w|^2 and |X' dual|^2. A free intercept needs duals that sum to zero. Taking
 * away their mean changes neither X' dual nor y' dual, and a factor then brings them back within
 * [-1, 1]; the bound is the dual objective at the best such factor. */
LYRE_ANY_DEVICE void lyre_svr_judge(const lyre_svr_problem *op, const double sums[LYRE_SVR_SUMS],
                                    double weights_squared, double duals_squared) {
    const lyre_svr_settings *settings = op->settings;
    double imbalance = fabs(sums[LYRE_SVR_DUALS]);
    double linear = settings->c * (sums[LYRE_SVR_GAIN] - settings->epsilon * imbalance);
    double quadratic = settings->c * settings->c * duals_squared;
    double factor = linear > 0 ? fmin(linear / quadratic, 1 / (1 + imbalance / op->rows)) : 0;

    lyre_svr_progress now;
    now.loss = sums[LYRE_SVR_LOSS];
    now.objective = weights_squared / 2 + settings->c * now.loss;
    now.bound = factor * (linear - factor * quadratic / 2);
    now.iterations = op->progress->iterations + 1;
    double gap = now.objective - now.bound;
    bool finite = gap < INFINITY;
    now.converged = finite && gap <= settings->tolerance * now.objective;
    now.stopped = now.converged || !finite || now.iterations >= settings->max_iterations;
    *op->progress = now;
}

#endif
