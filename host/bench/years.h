/* A seeded regression problem shaped like mean-pooled embeddings and release years: features far
 * from zero, whose covariance has eigenvalues that fall as k^-1.1 along mixed directions, and whole
 * years from 1960 to 2022, of whose variance the features explain about half. */
#ifndef LYRE_HOST_BENCH_YEARS_H
#define LYRE_HOST_BENCH_YEARS_H

#include <stdint.h>

#include "core/error.h"

typedef struct {
    int rows, columns;
    float *features; /* [rows, columns] */
    float *years;    /* [rows] */
} lyre_years;

/* Free it whether or not this succeeds. */
bool lyre_years_draw(lyre_years *problem, int rows, int columns, uint64_t seed, lyre_error *error);
void lyre_years_free(lyre_years *problem);

#endif
