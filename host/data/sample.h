/* A seeded sample of a stream of songs, without exact duplicates.
 *
 * A song's rank is a seeded hash of its cleaned lyrics, and the sample is the songs of lowest rank.
 * So it is uniform over distinct songs, the order of rows does not matter, and duplicates meet
 * side by side without a record of every song in the file. */
#ifndef LYRE_HOST_DATA_SAMPLE_H
#define LYRE_HOST_DATA_SAMPLE_H

#include "core/memory.h"
#include "host/data/candidate.h"
#include "host/data/dataset.h"
#include "host/data/values.h"

/* A stratum is a class, a year or the whole sample. Each gets an equal quota. */
enum { LYRE_MAX_STRATA = LYRE_LAST_YEAR + 1 };
_Static_assert((int)LYRE_MAX_CLASSES <= (int)LYRE_MAX_STRATA, "a class can be a stratum");

/* Starts as zeros but for the first two fields. */
typedef struct {
    const lyre_data_settings *settings;
    uint64_t *dropped; /* [LYRE_DROP_COUNT] is added to */

    lyre_candidate *candidates; /* by rank, once finished */
    size_t count, capacity;
    size_t pruned_count, sizes[LYRE_MAX_STRATA]; /* as of the last pruning */
    bool offered[LYRE_MAX_STRATA];
    size_t strata_offered;
    uint64_t cutoffs[LYRE_MAX_STRATA]; /* the rank past which there is no room; 0 while there is */
} lyre_sample;

/* `is_held` tells whether the song may end up in the sample, so that its text is needed. */
bool lyre_sample_offer(lyre_sample *sample, const lyre_candidate *song, bool *is_held,
                       lyre_error *error);
/* Cuts the sample to its size, and appends a notice if a class or year fell short. */
bool lyre_sample_finish(lyre_sample *sample, char *const *class_names, lyre_bytes *notices,
                        lyre_error *error);
void lyre_sample_free(lyre_sample *sample);

#endif
