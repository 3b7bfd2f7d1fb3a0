/* Linear epsilon-SVR on any back end, with the objective of scikit-learn's SVR(kernel="linear"):
 *
 *     |w|^2 / 2 + C sum(max(0, |y - x.w - b| - epsilon)),   b free.
 *
 * docs/svr.md gives the method. A solver owns its device memory, and must be freed before its
 * device is closed. The same calls on the same device give the same bits. */
#ifndef LYRE_HOST_CLASSIC_SVR_H
#define LYRE_HOST_CLASSIC_SVR_H

#include "core/backend.h"

enum { LYRE_SVR_MAX_ROWS = 100000000 };

typedef struct {
    int rows, columns;
    const float *features; /* [rows, columns] in device memory, float at any precision */
    const float *targets;  /* [rows] in host memory */
} lyre_svr_data;

typedef struct {
    double c, epsilon;
    double tolerance; /* on the gap */
    int max_iterations;
} lyre_svr_options;

/* C and epsilon are scikit-learn's defaults. */
#define LYRE_SVR_DEFAULTS                                                                          \
    ((lyre_svr_options){.c = 1, .epsilon = 0.1, .tolerance = 1e-5, .max_iterations = 5000})

typedef struct {
    double intercept; /* a prediction is x.w + intercept, on the features as they were given */
    double objective;
    double gap; /* the duality gap over the objective: at most this share of it can be saved */
    int iterations;
    bool converged; /* the gap is within the tolerance */
} lyre_svr_result;

typedef struct lyre_svr lyre_svr;

/* Does the work that every C shares. It keeps copies, so the data may be released afterwards. */
lyre_svr *lyre_svr_create(lyre_device *device, const lyre_svr_data *data, lyre_error *error);
/* Takes NULL too. */
void lyre_svr_free(lyre_svr *svr);

/* Writes w to weights[columns], in host memory. Each fit starts where the last one ended; after a
 * failure, only freeing is of use. Running out of iterations is no failure: see `converged`.
 * It uses read slots 0 and 1. */
bool lyre_svr_fit(lyre_svr *svr, const lyre_svr_options *options, float *weights,
                  lyre_svr_result *result, lyre_error *error);

#endif
