#include "host/bench/years.h"

#include <math.h>

#include "core/memory.h"
#include "core/random.h"

static const float total_variance = 8, mean_deviation = 0.3F;
static const float middle_year = 1991, half_range = 31, signal_years = 12, noise_years = 11;

static void set_length(float *values, int count, float length) {
    double squares = 0;
    for (int i = 0; i < count; i++)
        squares += values[i] * values[i];
    for (int i = 0; i < count; i++)
        values[i] *= length / (float)sqrt(squares);
}

/* Butterflies of 45-degree turns: a rotation that spreads each direction over the features. */
static void mix(float *values, int count) {
    for (int step = 1; step < count; step *= 2) {
        for (int i = 0; i + step < count; i++) {
            if (i & step)
                continue;
            float sum = values[i] + values[i + step];
            values[i + step] = (float)M_SQRT1_2 * (values[i] - values[i + step]);
            values[i] = (float)M_SQRT1_2 * sum;
        }
    }
}

/* `shape` has room for three numbers a column. */
static void draw(lyre_years *problem, lyre_random *random, float *shape) {
    int columns = problem->columns;
    float *deviations = shape;
    float *effects = shape + columns; /* years for one deviation along each direction */
    float *means = shape + 2 * columns;
    lyre_random_normals(random, effects, columns, 1);
    lyre_random_normals(random, means, columns, mean_deviation);
    for (int i = 0; i < columns; i++) {
        deviations[i] = powf((float)i + 1, -0.55F);
        effects[i] *= deviations[i];
    }
    set_length(deviations, columns, sqrtf(total_variance));
    set_length(effects, columns, signal_years);

    lyre_random_normals(random, problem->years, problem->rows, noise_years);
    for (size_t row = 0; row < (size_t)problem->rows; row++) {
        float *features = problem->features + row * columns;
        float year = problem->years[row];
        lyre_random_normals(random, features, columns, 1);
        for (int i = 0; i < columns; i++) {
            year += effects[i] * features[i];
            features[i] *= deviations[i];
        }
        problem->years[row] = middle_year + roundf(fminf(fmaxf(year, -half_range), half_range));
        mix(features, columns);
        for (int i = 0; i < columns; i++)
            features[i] += means[i];
    }
}

bool lyre_years_draw(lyre_years *problem, int rows, int columns, uint64_t seed, lyre_error *error) {
    *problem = (lyre_years){.rows = rows, .columns = columns};
    problem->features = lyre_allocate((size_t)rows * columns, sizeof(float), error);
    problem->years = lyre_allocate(rows, sizeof(float), error);
    float *shape = lyre_allocate(columns, 3 * sizeof(float), error);
    bool ok = problem->features && problem->years && shape;
    lyre_random random = lyre_random_seeded(seed, 0);
    if (ok)
        draw(problem, &random, shape);
    free(shape);
    return ok;
}

void lyre_years_free(lyre_years *problem) {
    free(problem->features);
    free(problem->years);
}
