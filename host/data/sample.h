/* A seeded sample of a stream of songs, without exact duplicates, in memory for twice its size.
 *
 * A song's rank is a seeded hash of its cleaned lyrics, and the sample is the songs of lowest rank.
 * So it is uniform over distinct songs, the order of rows does not matter, and duplicates meet
 * side by side without a record of every song in the file. */
#ifndef LYRE_HOST_DATA_SAMPLE_H
#define LYRE_HOST_DATA_SAMPLE_H

#include "core/memory.h"
#include "host/data/dataset.h"

/* One allocation, which starts at song.lyrics, holds all of the song's strings. */
typedef struct {
    lyre_example song;
    uint64_t rank;
} lyre_candidate;

/* Starts as zeros but for the first three fields. */
typedef struct {
    size_t max_songs; /* 0 takes all */
    bool balance;
    uint64_t *dropped; /* [LYRE_DROP_COUNT] is added to */

    lyre_candidate *candidates; /* by rank, once finished */
    size_t count, capacity;
    size_t class_sizes[LYRE_MAX_CLASSES]; /* as of the last pruning */
    bool offered[LYRE_MAX_CLASSES];
    size_t classes_offered;
    /* The rank past which a class, or else the whole sample, has no room; 0 while it has. */
    uint64_t cutoffs[LYRE_MAX_CLASSES];
} lyre_sample;

/* Takes over the candidate's strings, even on failure. */
bool lyre_sample_offer(lyre_sample *sample, lyre_candidate candidate, lyre_error *error);
/* Cuts the sample to its size, and appends a notice if a class fell short. */
bool lyre_sample_finish(lyre_sample *sample, char *const *class_names, lyre_bytes *notices,
                        lyre_error *error);
/* Frees the candidates that it still holds. */
void lyre_sample_free(lyre_sample *sample);

#endif
