#include "host/data/sample.h"

#include <string.h>

enum { FIRST_PRUNING = 1024 };

static int by_rank_then_row(const void *left, const void *right) {
    const lyre_candidate *a = left, *b = right;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    return (a->song.row > b->song.row) - (a->song.row < b->song.row);
}

static void drop(lyre_sample *sample, const lyre_candidate *candidate, lyre_drop_reason reason) {
    free((char *)candidate->song.lyrics);
    sample->dropped[reason]++;
}

static void drop_duplicates(lyre_sample *sample) {
    lyre_candidate *all = sample->candidates;
    if (!sample->count)
        return;
    qsort(all, sample->count, sizeof *all, by_rank_then_row);
    size_t kept = 1;
    for (size_t i = 1; i < sample->count; i++) {
        const lyre_candidate *last = &all[kept - 1];
        if (all[i].rank == last->rank && strcmp(all[i].song.lyrics, last->song.lyrics) == 0)
            drop(sample, &all[i], LYRE_DROP_DUPLICATE);
        else
            all[kept++] = all[i];
    }
    sample->count = kept;
}

static uint64_t *cutoff_for(lyre_sample *sample, const lyre_candidate *candidate) {
    return &sample->cutoffs[sample->balance ? candidate->song.label : 0];
}

/* Keeps the first `quota` of each class, or of all. The candidates are in order of rank. */
static void keep_first(lyre_sample *sample, size_t quota) {
    memset(sample->class_sizes, 0, sizeof sample->class_sizes);
    size_t kept = 0;
    for (size_t i = 0; i < sample->count; i++) {
        lyre_candidate candidate = sample->candidates[i];
        size_t *class_size = &sample->class_sizes[candidate.song.label];
        size_t taken = sample->balance ? *class_size : kept;
        if (taken == quota) {
            drop(sample, &candidate, LYRE_DROP_NOT_SAMPLED);
            continue;
        }
        if (taken + 1 == quota)
            *cutoff_for(sample, &candidate) = candidate.rank;
        ++*class_size;
        sample->candidates[kept++] = candidate;
    }
    sample->count = kept;
}

/* It only shrinks as more classes are met, so no song is dropped that is wanted later. */
static size_t current_quota(const lyre_sample *sample) {
    if (!sample->max_songs)
        return SIZE_MAX;
    return sample->balance ? sample->max_songs / sample->classes_offered : sample->max_songs;
}

bool lyre_sample_offer(lyre_sample *sample, lyre_candidate candidate, lyre_error *error) {
    sample->classes_offered += !sample->offered[candidate.song.label];
    sample->offered[candidate.song.label] = true;
    if (sample->max_songs && sample->count >= 2 * sample->max_songs + FIRST_PRUNING) {
        drop_duplicates(sample);
        keep_first(sample, current_quota(sample));
    }
    uint64_t cutoff = *cutoff_for(sample, &candidate);
    if (cutoff && candidate.rank > cutoff) {
        drop(sample, &candidate, LYRE_DROP_NOT_SAMPLED);
        return true;
    }
    lyre_candidate *grown =
        lyre_grow(sample->candidates, &sample->capacity, sample->count + 1, sizeof *grown, error);
    if (!grown) {
        free((char *)candidate.song.lyrics);
        return false;
    }
    sample->candidates = grown;
    grown[sample->count++] = candidate;
    return true;
}

/* Cuts every class to the smallest one's size. */
static bool even_out(lyre_sample *sample, char *const *class_names, lyre_bytes *notices,
                     lyre_error *error) {
    size_t fewest = SIZE_MAX, before = sample->count;
    int smallest = 0;
    for (int label = 0; label < LYRE_MAX_CLASSES; label++) {
        if (sample->class_sizes[label] && sample->class_sizes[label] < fewest) {
            fewest = sample->class_sizes[label];
            smallest = label;
        }
    }
    keep_first(sample, fewest);
    if (sample->count < before)
        return lyre_bytes_format(
            notices, error,
            "The class \"%s\" has only %zu song%s, so every class is cut to that. "
            "Set data.balance = false to use more.\n",
            class_names[smallest], fewest, fewest == 1 ? "" : "s");
    return !sample->max_songs || fewest == current_quota(sample) ||
           lyre_bytes_format(notices, error,
                             "data.max_songs allows %zu songs a class; all %zu of each are used.\n",
                             current_quota(sample), fewest);
}

bool lyre_sample_finish(lyre_sample *sample, char *const *class_names, lyre_bytes *notices,
                        lyre_error *error) {
    if (!sample->classes_offered)
        return true;
    if (!current_quota(sample))
        return lyre_fail(error,
                         "data.max_songs is %zu, too few for a song from each of %zu classes",
                         sample->max_songs, sample->classes_offered);
    drop_duplicates(sample);
    keep_first(sample, current_quota(sample));
    return !sample->balance || even_out(sample, class_names, notices, error);
}

void lyre_sample_free(lyre_sample *sample) {
    for (size_t i = 0; i < sample->count; i++)
        free((char *)sample->candidates[i].song.lyrics);
    free(sample->candidates);
}
