/* Each song is a sorted set of 5-gram hashes, and is filed under its 16 smallest. Where half of two
 * songs' union is shared, one of the union's 16 smallest hashes is shared in all but 1 of 65,536
 * cases, and both songs are filed under it. Songs filed together are then compared exactly. */
#include "host/data/similar.h"

#include <xxhash.h>

#include "core/memory.h"
#include "host/data/text.h"

enum {
    GRAM_WORDS = 5,
    FILED_HASHES = 16,
    /* A stock phrase gathers thousands of songs, so each meets only this many of them. True pairs
     * also meet under their rarer phrases. */
    NEIGHBOURS = 64,
    /* Of the first hashes of their union, a true pair shares 32 on average, and fewer than 12 once
     * in 20 million times. */
    GLANCE_HASHES = 64,
    GLANCE_SHARED = 12
};

typedef struct {
    uint32_t *hashes;
    size_t count;
} gram_set;

static int by_hash(const void *left, const void *right) {
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

static int by_entry(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* Folds the letters of the word at `*text` into a number, 0 if it has none, and moves past it. */
static uint64_t read_word(const char **text) {
    uint64_t word = 0;
    const char *at = *text;
    for (; *at && !is_space(*at); at++) {
        if (at[0] == '\xE2' && at[1] == '\x80' && at[2]) /* curly quotes, dashes and the like */
            at += 2;
        else if (is_letter(*at) || is_digit(*at) || !is_ascii(*at))
            word = word * 257 + (unsigned char)to_lower(*at);
    }
    *text = at + (*at != 0);
    return word;
}

/* `set` has room for a hash a word. A song too short for a 5-gram is its own only one. */
static void collect_grams(const char *text, gram_set *set) {
    uint64_t gram[GRAM_WORDS] = {0};
    size_t words = 0, count = 0;
    while (*text) {
        uint64_t word = read_word(&text);
        if (!word)
            continue;
        for (int i = 1; i < GRAM_WORDS; i++)
            gram[i - 1] = gram[i];
        gram[GRAM_WORDS - 1] = word;
        if (++words >= GRAM_WORDS)
            set->hashes[count++] = (uint32_t)XXH3_64bits(gram, sizeof gram);
    }
    if (words && !count)
        set->hashes[count++] = (uint32_t)XXH3_64bits(gram, sizeof gram);
    qsort(set->hashes, count, sizeof *set->hashes, by_hash);
    for (size_t i = 0; i < count; i++)
        if (!i || set->hashes[i] != set->hashes[i - 1])
            set->hashes[set->count++] = set->hashes[i];
}

static bool are_similar(gram_set a, gram_set b) {
    if (2 * a.count < b.count || 2 * b.count < a.count)
        return false;
    size_t shared = 0;
    for (size_t i = 0, j = 0, seen = 1; i < a.count && j < b.count; seen++) {
        uint32_t from_a = a.hashes[i], from_b = b.hashes[j];
        shared += from_a == from_b;
        i += from_a <= from_b;
        j += from_b <= from_a;
        if (seen == GLANCE_HASHES && shared < GLANCE_SHARED)
            return false;
    }
    return 2 * shared >= a.count + b.count - shared;
}

static uint32_t find_group(uint32_t *groups, uint32_t song) {
    while (groups[song] != song) {
        groups[song] = groups[groups[song]];
        song = groups[song];
    }
    return song;
}

/* An entry of the index is a hash in the high half and a song in the low half. */
static void join_similar(const gram_set *sets, const uint64_t *index, size_t entries,
                         uint32_t *groups) {
    for (size_t i = 0; i < entries; i++) {
        uint32_t song = (uint32_t)index[i];
        for (size_t back = 1; back <= i && back <= NEIGHBOURS; back++) {
            if (index[i - back] >> 32 != index[i] >> 32)
                break;
            uint32_t other = (uint32_t)index[i - back];
            uint32_t a = find_group(groups, song), b = find_group(groups, other);
            if (a != b && are_similar(sets[song], sets[other]))
                groups[a > b ? a : b] = a > b ? b : a;
        }
    }
}

static bool group_sets(const gram_set *sets, uint32_t count, uint32_t *groups, lyre_error *error) {
    uint64_t *index = lyre_allocate(count, FILED_HASHES * sizeof *index, error);
    if (!index)
        return false;
    size_t entries = 0;
    for (uint32_t song = 0; song < count; song++) {
        groups[song] = song;
        for (size_t i = 0; i < sets[song].count && i < FILED_HASHES; i++)
            index[entries++] = (uint64_t)sets[song].hashes[i] << 32 | song;
    }
    qsort(index, entries, sizeof *index, by_entry);
    join_similar(sets, index, entries, groups);
    for (uint32_t song = 0; song < count; song++)
        groups[song] = find_group(groups, song);
    free(index);
    return true;
}

bool lyre_group_similar(const lyre_example *songs, uint32_t count, uint32_t *groups,
                        lyre_error *error) {
    gram_set *sets = lyre_allocate(count, sizeof *sets, error);
    if (!sets)
        return false;
    bool ok = true;
    for (uint32_t i = 0; ok && i < count; i++) {
        size_t words = lyre_count_words(songs[i].lyrics, songs[i].lyrics_length);
        sets[i].hashes = lyre_allocate(words, sizeof *sets[i].hashes, error);
        ok = sets[i].hashes;
    }
    if (ok) {
#pragma omp parallel for schedule(dynamic, 64)
        for (uint32_t i = 0; i < count; i++)
            collect_grams(songs[i].lyrics, &sets[i]);
        ok = group_sets(sets, count, groups, error);
    }
    for (uint32_t i = 0; i < count; i++)
        free(sets[i].hashes);
    free(sets);
    return ok;
}
