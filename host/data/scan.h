/* The one pass over the input: read, filter, clean, and offer to the sample. One thread parses the
 * next block of rows while the others clean the last. */
#ifndef LYRE_HOST_DATA_SCAN_H
#define LYRE_HOST_DATA_SCAN_H

#include "host/data/filter.h"
#include "host/data/sample.h"

/* Counts the rows read and dropped in `dataset`. */
bool lyre_scan(const lyre_data_settings *settings, uint64_t seed, lyre_filter *filter,
               lyre_sample *sample, lyre_dataset *dataset, lyre_error *error);

#endif
