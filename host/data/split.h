/* The split: by seeded lots within each class, by date, or as a column says. */
#ifndef LYRE_HOST_DATA_SPLIT_H
#define LYRE_HOST_DATA_SPLIT_H

#include "host/data/dataset.h"
#include "host/data/similar.h"

/* Sets each song's split and counts->near_duplicates, and may append a notice. With `is_given`
 * every song's key names its split. */
bool lyre_split_songs(lyre_collection *collection, const lyre_dataset_request *request,
                      bool is_given, lyre_row_counts *counts, lyre_bytes *notices,
                      lyre_error *error);

#endif
