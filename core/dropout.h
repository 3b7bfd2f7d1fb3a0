/* Dropout masks as a pure function of seed, step, site, row and element, shared by every back end.
 *
 * Each decision compares a uniform 16-bit number with a threshold. The high byte is the element's
 * own, and is compared bit-sliced: two Philox4x32-7 calls give 8 words, word i holds bit i of 32
 * separate bytes, and one logic operation a word compares all 32. The low byte only settles ties,
 * one decision in 256, so the 32 share it. That halves the generator's cost, keeps every rate
 * exact, and correlates two decisions by at most 4e-5 at a rate of 0.1. */
#ifndef LYRE_CORE_DROPOUT_H
#define LYRE_CORE_DROPOUT_H

#include <stdint.h>

#ifdef __CUDACC__
#define LYRE_ANY_DEVICE static __host__ __device__ __forceinline__
#define LYRE_UNROLL _Pragma("unroll")
#else
#define LYRE_ANY_DEVICE static inline __attribute__((always_inline))
#define LYRE_UNROLL _Pragma("GCC unroll 8")
#endif

/* One place in the model where dropout applies. */
typedef struct {
    uint32_t site;
    uint32_t threshold; /* of 65,536 elements this many drop; 0 turns dropout off */
} lyre_dropout;

/* What changes the masks from one step to the next. */
typedef struct {
    uint32_t seed[2];
    uint32_t step;
} lyre_dropout_draw;

typedef struct {
    uint32_t x, y, z, w;
} lyre_philox;

/* `rate` lies in [0, 1). */
LYRE_ANY_DEVICE lyre_dropout lyre_dropout_at(uint32_t site, float rate) {
    uint32_t threshold = (uint32_t)(rate * 131072.0F + 1) / 2;
    lyre_dropout dropout = {site, threshold < 65535 ? threshold : 65535};
    return dropout;
}

/* The factor on kept elements. */
LYRE_ANY_DEVICE float lyre_dropout_scale(lyre_dropout dropout) {
    return 65536.0F / (float)(65536 - dropout.threshold);
}

/* Names a token independently of packing: its song's place in the global batch, and its position.
 */
LYRE_ANY_DEVICE uint32_t lyre_row_key(uint32_t place, uint32_t position) {
    return place << 16 | position;
}

LYRE_ANY_DEVICE uint32_t lyre_row_position(uint32_t row_key) {
    return row_key & 0xFFFFU;
}

/* In attention the row is the query, and this word holds its keys 32 * block to 32 * block + 31. */
LYRE_ANY_DEVICE uint32_t lyre_attention_word(uint32_t head, uint32_t block) {
    return head << 16 | block;
}

/* Salmon et al., "Parallel random numbers: as easy as 1, 2, 3" (2011). */
LYRE_ANY_DEVICE lyre_philox lyre_philox7(lyre_philox counter, uint32_t key0, uint32_t key1) {
    LYRE_UNROLL
    for (uint32_t round = 0; round < 7; round++) {
        uint64_t first = (uint64_t)0xD2511F53U * counter.x;
        uint64_t second = (uint64_t)0xCD9E8D57U * counter.z;
        counter.x = (uint32_t)(second >> 32) ^ counter.y ^ (key0 + round * 0x9E3779B9U);
        counter.y = (uint32_t)second;
        counter.z = (uint32_t)(first >> 32) ^ counter.w ^ (key1 + round * 0xBB67AE85U);
        counter.w = (uint32_t)first;
    }
    return counter;
}

/* Extends "number >= threshold" by one more significant bit. */
LYRE_ANY_DEVICE uint32_t lyre_compare_slice(uint32_t at_least, uint32_t slice, uint32_t threshold,
                                            uint32_t bit) {
    uint32_t threshold_clear = ((threshold >> bit) & 1U) - 1U;
    return (at_least & slice) | (threshold_clear & (at_least | slice));
}

/* One call gives the low bytes of a whole row. */
LYRE_ANY_DEVICE uint32_t lyre_row_bits(lyre_dropout_draw draw, lyre_dropout dropout,
                                       uint32_t row_key) {
    lyre_philox counter = {row_key, dropout.site * 4 + 2, 0, draw.step};
    return lyre_philox7(counter, draw.seed[0], draw.seed[1]).x;
}

/* A golden-ratio stride spreads a row's bytes evenly. */
LYRE_ANY_DEVICE uint32_t lyre_low_byte(uint32_t row_bits, uint32_t word) {
    return (row_bits + word * 0x9E3779B9U) >> 24;
}

/* lyre_keep_bits for a caller that draws many words of one row. */
LYRE_ANY_DEVICE uint32_t lyre_keep_bits_in_row(lyre_dropout_draw draw, lyre_dropout dropout,
                                               uint32_t row_key, uint32_t row_bits, uint32_t word) {
    uint32_t high = dropout.threshold >> 8, low = dropout.threshold & 0xFFU;
    uint32_t keep = lyre_low_byte(row_bits, word) >= low ? 0xFFFFFFFFU : 0;
    LYRE_UNROLL
    for (uint32_t call = 0; call < 2; call++) {
        lyre_philox counter = {row_key, dropout.site * 4 + call, word, draw.step};
        lyre_philox slices = lyre_philox7(counter, draw.seed[0], draw.seed[1]);
        keep = lyre_compare_slice(keep, slices.x, high, 4 * call);
        keep = lyre_compare_slice(keep, slices.y, high, 4 * call + 1);
        keep = lyre_compare_slice(keep, slices.z, high, 4 * call + 2);
        keep = lyre_compare_slice(keep, slices.w, high, 4 * call + 3);
    }
    return keep;
}

/* Bit j is set where element 32 * word + j of the row is kept. */
LYRE_ANY_DEVICE uint32_t lyre_keep_bits(lyre_dropout_draw draw, lyre_dropout dropout,
                                        uint32_t row_key, uint32_t word) {
    return lyre_keep_bits_in_row(draw, dropout, row_key, lyre_row_bits(draw, dropout, row_key),
                                 word);
}

#endif
