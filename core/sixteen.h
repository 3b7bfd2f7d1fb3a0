/* Sixteen bytes of text at a time, in the compiler's own vectors. */
#ifndef LYRE_CORE_SIXTEEN_H
#define LYRE_CORE_SIXTEEN_H

#include <stdint.h>
#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a word's first byte must be its lowest");

typedef uint8_t lyre_sixteen __attribute__((vector_size(16)));
/* What comparing gives: -1 for each byte where it holds, and 0 elsewhere. */
typedef int8_t lyre_verdicts __attribute__((vector_size(16)));

static inline lyre_sixteen lyre_load_sixteen(const void *text) {
    lyre_sixteen bytes;
    memcpy(&bytes, text, sizeof bytes);
    return bytes;
}

static inline lyre_verdicts lyre_in_range(lyre_sixteen bytes, uint8_t first, uint8_t last) {
    return (lyre_sixteen)(bytes - first) <= (uint8_t)(last - first);
}

/* A bit for each byte, the first one lowest. */
static inline unsigned lyre_verdict_bits(lyre_verdicts verdicts) {
#ifdef __SSE2__
    return (unsigned)_mm_movemask_epi8((__m128i)verdicts);
#else
    uint64_t halves[2];
    memcpy(halves, &verdicts, sizeof halves);
    const uint64_t places = 0x8040201008040201U, sum = 0x0101010101010101U;
    return (unsigned)((halves[0] & places) * sum >> 56 | (halves[1] & places) * sum >> 56 << 8);
#endif
}

/* The first byte from `at` on that `picks` picks, or some byte among the last 16 before `end`.
 * `picks` may look at the 17 bytes from its argument on. */
static inline const char *lyre_skip_to(const char *at, const char *end,
                                       lyre_verdicts (*picks)(const char *)) {
    for (; end - at > 16; at += 16) {
        unsigned bits = lyre_verdict_bits(picks(at));
        if (bits)
            return at + __builtin_ctz(bits);
    }
    return at;
}

#endif
