#include "host/data/grams.h"

#include <pthread.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "host/data/text.h"

enum {
    GRAM_WORDS = 5,
    /* Of the first 64 hashes of their union, a true pair shares 32 on average, and fewer than 12
     * once in 20 million times. */
    SKETCH_SHARED = 12,
    MOST_BUCKET_BITS = 13
};

/* A word is folded into a number by word = word * factor + addend for each byte. Punctuation leaves
 * it as it is, and a space clears it. */
static struct { uint16_t factor, addend; } byte_effects[256];

static void fill_byte_effects(void) {
    for (int byte = 0; byte < 256; byte++) {
        char c = (char)byte;
        bool counts = is_letter(c) || is_digit(c) || !is_ascii(c);
        byte_effects[byte].factor = counts ? 257 : !is_space(c);
        byte_effects[byte].addend = counts ? (unsigned char)to_lower(c) : 0;
    }
}

/* Word ends are too irregular to branch on, so the word is stored at every byte. */
static size_t fold_words(const char *text, uint64_t words[LYRE_MAX_SONG_WORDS + 1]) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_byte_effects);
    size_t count = 0;
    uint64_t word = 0;
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (at[0] == 0xE2 && at[1] == 0x80 && at[2]) { /* curly quotes, dashes and the like */
            at += 2;
            continue;
        }
        uint64_t factor = byte_effects[*at].factor;
        words[count] = word;
        count += !factor & (word != 0);
        if (count == LYRE_MAX_SONG_WORDS)
            return count;
        word = word * factor + byte_effects[*at].addend;
    }
    words[count] = word;
    return count + (word != 0);
}

/* Hashes are uniform, so dealing them by their top bits leaves insertion little to do. */
static void sort_hashes(const uint32_t *hashes, size_t count, uint32_t *sorted) {
    int bits = 1;
    while (bits < MOST_BUCKET_BITS && (size_t)1 << bits < 4 * count)
        bits++;
    uint16_t starts[(1 << MOST_BUCKET_BITS) + 1];
    memset(starts, 0, ((1U << bits) + 1) * sizeof *starts);
    for (size_t i = 0; i < count; i++)
        starts[(hashes[i] >> (32 - bits)) + 1]++;
    for (unsigned bucket = 1, total = 0; bucket < 1U << bits; bucket++)
        starts[bucket] = (uint16_t)(total += starts[bucket]);
    for (size_t i = 0; i < count; i++)
        sorted[starts[hashes[i] >> (32 - bits)]++] = hashes[i];
    for (size_t i = 1; i < count; i++) {
        uint32_t hash = sorted[i];
        size_t place = i;
        for (; place > 0 && sorted[place - 1] > hash; place--)
            sorted[place] = sorted[place - 1];
        sorted[place] = hash;
    }
}

void lyre_collect_grams(const char *text, lyre_grams *grams) {
    uint64_t padded[GRAM_WORDS + LYRE_MAX_SONG_WORDS + 1];
    memset(padded, 0, GRAM_WORDS * sizeof *padded);
    size_t words = fold_words(text, padded + GRAM_WORDS), count = 0;
    uint32_t hashes[LYRE_MAX_SONG_WORDS];
    for (size_t end = words < GRAM_WORDS ? words : GRAM_WORDS; end && end <= words; end++)
        hashes[count++] = (uint32_t)XXH3_64bits(padded + end, GRAM_WORDS * sizeof *padded);
    sort_hashes(hashes, count, grams->hashes);
    uint32_t distinct = count > 0;
    for (size_t i = 1; i < count; i++) {
        uint32_t hash = grams->hashes[i], before = grams->hashes[i - 1];
        grams->hashes[distinct] = hash;
        distinct += hash != before;
    }
    grams->count = distinct;
}

static uint32_t sketched(uint32_t count) {
    return count < LYRE_SKETCH_HASHES ? count : LYRE_SKETCH_HASHES;
}

lyre_sketch lyre_sketch_of(const lyre_grams *grams, uint32_t song) {
    lyre_sketch sketch = {.song = song, .count = grams->count};
    memcpy(sketch.hashes, grams->hashes, sketched(grams->count) * sizeof *sketch.hashes);
    return sketch;
}

/* Counts the shared hashes among the first `*steps` of the union, and leaves in `*steps` how many
 * were not taken because a set ended. */
static uint32_t count_shared(const uint32_t *a, uint32_t a_count, const uint32_t *b,
                             uint32_t b_count, uint32_t *steps) {
    uint32_t shared = 0, left = *steps;
    for (uint32_t i = 0, j = 0; i < a_count && j < b_count && left; left--) {
        uint32_t from_a = a[i], from_b = b[j];
        shared += from_a == from_b;
        i += from_a <= from_b;
        j += from_b <= from_a;
    }
    *steps = left;
    return shared;
}

static bool is_half_of_union(uint32_t shared, uint32_t a_count, uint32_t b_count) {
    return 2 * shared >= a_count + b_count - shared;
}

bool lyre_are_similar(const lyre_grams *a, const lyre_grams *b) {
    uint32_t steps = UINT32_MAX;
    return is_half_of_union(count_shared(a->hashes, a->count, b->hashes, b->count, &steps),
                            a->count, b->count);
}

bool lyre_may_be_similar(const lyre_sketch *a, const lyre_sketch *b) {
    if (2 * a->count < b->count || 2 * b->count < a->count)
        return false;
    uint32_t steps = LYRE_SKETCH_HASHES;
    uint32_t shared =
        count_shared(a->hashes, sketched(a->count), b->hashes, sketched(b->count), &steps);
    return steps ? is_half_of_union(shared, a->count, b->count) : shared >= SKETCH_SHARED;
}
