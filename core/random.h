/* A small seeded generator (SplitMix64) for shuffles, splits and initial weights. */
#ifndef LYRE_CORE_RANDOM_H
#define LYRE_CORE_RANDOM_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t state;
} lyre_random;

/* Each `stream` of one seed is an unrelated sequence. */
lyre_random lyre_random_seeded(uint64_t seed, uint64_t stream);
uint64_t lyre_random_next(lyre_random *random);
/* Uniform in [0, bound). */
uint64_t lyre_random_below(lyre_random *random, uint64_t bound);
/* Uniform in [0, 1). */
double lyre_random_uniform(lyre_random *random);
void lyre_random_normals(lyre_random *random, float *values, size_t count, float deviation);
void lyre_random_shuffle(lyre_random *random, uint32_t *items, size_t count);

#endif
