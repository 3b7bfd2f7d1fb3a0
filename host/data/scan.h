/* The one pass over the input: parse, filter, clean, and offer to the sample. */
#ifndef LYRE_HOST_DATA_SCAN_H
#define LYRE_HOST_DATA_SCAN_H

#include "host/data/filter.h"
#include "host/data/sample.h"
#include "host/data/scratch.h"

/* Appends the text of each song that the sample holds to `texts`, and counts rows in `counts`. */
bool lyre_scan(const lyre_dataset_request *request, lyre_filter *filter, lyre_sample *sample,
               lyre_scratch *texts, lyre_row_counts *counts, lyre_error *error);

#endif
