/* The seeded split: stratified by class, with each group of songs in one split. */
#ifndef LYRE_HOST_DATA_LOTS_H
#define LYRE_HOST_DATA_LOTS_H

#include "host/data/dataset.h"
#include "host/data/similar.h"

/* Sets each song's split. Every class keeps a training song. */
bool lyre_draw_lots(lyre_collection *collection, lyre_group_link *groups,
                    const lyre_dataset_request *request, lyre_error *error);

#endif
