/* Each class has a number of places in each split. Groups of near duplicates draw theirs first, so
 * that single songs can fill what is left exactly. */
#include "host/data/split.h"

#include <math.h>

#include "core/memory.h"
#include "core/random.h"
#include "host/data/similar.h"

enum { SPLIT_STREAM = 0x5350 };
static const uint32_t NO_SONG = UINT32_MAX;

typedef struct {
    int64_t left[LYRE_SPLIT_COUNT];
} places;

typedef struct {
    lyre_example *songs;
    uint32_t *groups; /* [songs] the first song of each one's group */
    uint32_t *next;   /* [songs] the next song of its group, or NO_SONG */
    places *classes;
    lyre_random random;
} splitter;

static void count_places(const lyre_dataset *dataset, const lyre_data_settings *settings,
                         places *classes) {
    for (size_t i = 0; i < dataset->count; i++)
        classes[dataset->songs[i].label].left[LYRE_TRAIN]++;
    const double shares[] = {
        [LYRE_VALIDATION] = settings->validation_share, [LYRE_TEST] = settings->test_share};
    for (int label = 0; label < dataset->classes; label++) {
        int64_t *left = classes[label].left, songs = left[LYRE_TRAIN];
        for (int split = LYRE_TEST; split > LYRE_TRAIN; split--) {
            int64_t wanted = llround(shares[split] * (double)songs);
            left[split] = wanted < left[LYRE_TRAIN] ? wanted : left[LYRE_TRAIN] - 1;
            left[LYRE_TRAIN] -= left[split];
        }
    }
}

/* Takes (or with -1 gives back) a place for each song of the group, and tells whether all fit. */
static bool take_places(splitter *state, uint32_t first, int split, int change) {
    bool fits = true;
    for (uint32_t song = first; song != NO_SONG; song = state->next[song])
        fits &= (state->classes[state->songs[song].label].left[split] -= change) >= 0;
    return fits;
}

/* Draws one of the free places in the splits that can hold the group; else it trains. */
static lyre_split draw_split(splitter *state, uint32_t first) {
    const int64_t *left = state->classes[state->songs[first].label].left;
    uint64_t ends[LYRE_SPLIT_COUNT], total = 0;
    for (int split = 0; split < LYRE_SPLIT_COUNT; split++) {
        bool fits = take_places(state, first, split, 1);
        take_places(state, first, split, -1);
        total += fits ? (uint64_t)left[split] : 0;
        ends[split] = total;
    }
    if (!total)
        return LYRE_TRAIN;
    uint64_t drawn = lyre_random_below(&state->random, total);
    return drawn < ends[LYRE_TRAIN]        ? LYRE_TRAIN
           : drawn < ends[LYRE_VALIDATION] ? LYRE_VALIDATION
                                           : LYRE_TEST;
}

static void place_groups(splitter *state, uint32_t count, bool singles) {
    for (uint32_t first = 0; first < count; first++) {
        if (state->groups[first] != first || (state->next[first] == NO_SONG) != singles)
            continue;
        lyre_split split = draw_split(state, first);
        take_places(state, first, split, 1);
        for (uint32_t song = first; song != NO_SONG; song = state->next[song])
            state->songs[song].split = split;
    }
}

/* Returns how many songs follow another. */
static size_t link_groups(splitter *state, uint32_t count) {
    size_t followers = 0;
    for (uint32_t song = 0; song < count; song++) {
        uint32_t first = state->groups[song];
        state->next[song] = first == song ? NO_SONG : state->next[first];
        if (first != song) {
            state->next[first] = song;
            followers++;
        }
    }
    return followers;
}

bool lyre_split_songs(lyre_dataset *dataset, const lyre_data_settings *settings, uint64_t seed,
                      lyre_error *error) {
    uint32_t count = (uint32_t)dataset->count;
    splitter state = {.songs = dataset->songs,
                      .groups = lyre_allocate(count, sizeof *state.groups, error),
                      .next = lyre_allocate(count, sizeof *state.next, error),
                      .classes = lyre_allocate(dataset->classes, sizeof *state.classes, error),
                      .random = lyre_random_seeded(seed, SPLIT_STREAM)};
    bool ok = state.groups && state.next && state.classes &&
              lyre_group_similar(dataset->songs, count, state.groups, error);
    if (ok) {
        dataset->near_duplicates = link_groups(&state, count);
        count_places(dataset, settings, state.classes);
        place_groups(&state, count, false);
        place_groups(&state, count, true);
    }
    free(state.groups);
    free(state.next);
    free(state.classes);
    return ok;
}
