/* Groups near duplicates: songs whose sets of word 5-grams have a Jaccard similarity of 0.5 or
 * more, directly or through a chain of others. Case and punctuation do not count. */
#ifndef LYRE_HOST_DATA_SIMILAR_H
#define LYRE_HOST_DATA_SIMILAR_H

#include "host/data/dataset.h"

/* Sets groups[i] to the lowest index among the songs in song i's group. */
bool lyre_group_similar(const lyre_example *songs, uint32_t count, uint32_t *groups,
                        lyre_error *error);

#endif
