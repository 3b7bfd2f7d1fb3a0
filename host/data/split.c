#include "host/data/split.h"

#include "host/data/lots.h"
#include "host/data/split_key.h"

enum { INDEX_ENTRIES = 16 << 20 };

static int by_key(const void *left, const void *right, void *argument) {
    const lyre_candidate *songs = argument;
    uint64_t a = songs[*(const uint32_t *)left].split_key;
    uint64_t b = songs[*(const uint32_t *)right].split_key;
    return (a > b) - (a < b);
}

static uint32_t *order_by_key(const lyre_collection *collection, lyre_error *error) {
    uint32_t *order = lyre_allocate(collection->count, sizeof *order, error);
    if (!order)
        return NULL;
    for (uint32_t song = 0; song < collection->count; song++)
        order[song] = song;
    qsort_r(order, collection->count, sizeof *order, by_key, collection->songs);
    return order;
}

static bool join_equal_keys(const lyre_collection *collection, lyre_group_link *groups,
                            lyre_error *error) {
    uint32_t *order = order_by_key(collection, error);
    if (!order)
        return false;
    for (uint32_t i = 1; i < collection->count; i++) {
        uint64_t key = collection->songs[order[i]].split_key;
        if (key && key == collection->songs[order[i - 1]].split_key)
            lyre_join_groups(groups, order[i], order[i - 1]);
    }
    free(order);
    return true;
}

/* A remix is as old as the first version of its words. */
static void share_earliest_dates(lyre_collection *collection, lyre_group_link *groups) {
    lyre_candidate *songs = collection->songs;
    for (uint32_t song = 0; song < collection->count; song++) {
        lyre_candidate *first = &songs[lyre_find_group(groups, song)];
        if (songs[song].split_key < first->split_key)
            first->split_key = songs[song].split_key;
    }
    for (uint32_t song = 0; song < collection->count; song++)
        songs[song].split_key = songs[lyre_find_group(groups, song)].split_key;
}

/* The songs of one date stay together, in the split that the middle one falls in. */
static bool split_by_date(lyre_collection *collection, const lyre_data_settings *settings,
                          lyre_error *error) {
    uint32_t *order = order_by_key(collection, error), count = collection->count;
    if (!order)
        return false;
    lyre_candidate *songs = collection->songs;
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        while (end < count && songs[order[end]].split_key == songs[order[first]].split_key)
            end++;
        double later = 1 - ((double)first + end) / 2 / count;
        lyre_split split = !first || later > settings->test_share + settings->validation_share
                               ? LYRE_TRAIN
                           : later > settings->test_share ? LYRE_VALIDATION
                                                          : LYRE_TEST;
        for (uint32_t i = first; i < end; i++)
            songs[order[i]].split = split;
    }
    free(order);
    return true;
}

/* A given split is followed to the letter, as its scores are meant to compare with others'. */
static bool follow_keys(lyre_collection *collection, lyre_group_link *groups, lyre_bytes *notices,
                        lyre_error *error) {
    lyre_candidate *songs = collection->songs;
    size_t strays = 0;
    for (uint32_t song = 0; song < collection->count; song++) {
        songs[song].split = lyre_split_of_key(songs[song].split_key);
        strays += songs[song].split != songs[lyre_find_group(groups, song)].split;
    }
    return !strays || lyre_bytes_format(notices, error,
                                        "The given split parts near duplicates from their "
                                        "originals, which flatters the scores: %zu.\n",
                                        strays);
}

static bool place_songs(lyre_collection *collection, lyre_group_link *groups,
                        const lyre_dataset_request *request, lyre_error *error) {
    lyre_split_rule rule = lyre_split_rule_of(request->data->split_by);
    if (rule == LYRE_SPLIT_BY_DATE) {
        share_earliest_dates(collection, groups);
        return split_by_date(collection, request->data, error);
    }
    return (rule == LYRE_SPLIT_BY_SONG || join_equal_keys(collection, groups, error)) &&
           lyre_draw_lots(collection, groups, request, error);
}

bool lyre_split_songs(lyre_collection *collection, const lyre_dataset_request *request,
                      bool is_given, lyre_row_counts *counts, lyre_bytes *notices,
                      lyre_error *error) {
    lyre_group_link *groups = lyre_allocate(collection->count, sizeof *groups, error);
    bool ok = groups && lyre_group_similar(collection, INDEX_ENTRIES, groups, error);
    for (uint32_t song = 0; ok && !is_given && song < collection->count; song++)
        counts->near_duplicates += groups[song] != song;
    ok = ok && (is_given ? follow_keys(collection, groups, notices, error)
                         : place_songs(collection, groups, request, error));
    free((void *)groups);
    return ok;
}
