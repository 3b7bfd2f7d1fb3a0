/* The seeded split: stratified by class, with near duplicates together. */
#ifndef LYRE_HOST_DATA_SPLIT_H
#define LYRE_HOST_DATA_SPLIT_H

#include "host/data/dataset.h"

/* Sets each song's split and the dataset's near_duplicates. Every class keeps a training song. */
bool lyre_split_songs(lyre_dataset *dataset, const lyre_data_settings *settings, uint64_t seed,
                      lyre_error *error);

#endif
