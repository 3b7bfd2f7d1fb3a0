#include "core/random.h"

#include <math.h>

static uint64_t scramble(uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBU;
    return bits ^ (bits >> 31);
}

lyre_random lyre_random_seeded(uint64_t seed, uint64_t stream) {
    return (lyre_random){scramble(scramble(seed + 1) + stream)};
}

uint64_t lyre_random_next(lyre_random *random) {
    random->state += 0x9E3779B97F4A7C15U;
    return scramble(random->state);
}

uint64_t lyre_random_below(lyre_random *random, uint64_t bound) {
    return (uint64_t)(((__uint128_t)lyre_random_next(random) * bound) >> 64);
}

double lyre_random_uniform(lyre_random *random) {
    return (double)(lyre_random_next(random) >> 11) * 0x1p-53;
}

/* Marsaglia's polar method, which gives two values a draw. */
void lyre_random_normals(lyre_random *random, float *values, size_t count, float deviation) {
    for (size_t filled = 0; filled < count;) {
        float x = (float)(2 * lyre_random_uniform(random) - 1);
        float y = (float)(2 * lyre_random_uniform(random) - 1);
        float square = x * x + y * y;
        if (square >= 1 || square == 0)
            continue;
        float scale = deviation * sqrtf(-2 * logf(square) / square);
        values[filled++] = x * scale;
        if (filled < count)
            values[filled++] = y * scale;
    }
}

void lyre_random_shuffle(lyre_random *random, uint32_t *items, size_t count) {
    for (size_t left = count; left > 1; left--) {
        size_t pick = lyre_random_below(random, left);
        uint32_t item = items[pick];
        items[pick] = items[left - 1];
        items[left - 1] = item;
    }
}
