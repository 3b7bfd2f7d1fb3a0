/* Prints `lyre predict`'s results on standard output, one record a song. */
#ifndef LYRE_HOST_CLI_RECORDS_H
#define LYRE_HOST_CLI_RECORDS_H

#include "host/cli/chunk.h"

typedef enum { LYRE_TABLE, LYRE_JSONL, LYRE_CSV } lyre_record_format;

typedef struct {
    lyre_record_format format;
    const lyre_predictors *predictors;
    uint64_t printed;
} lyre_records;

bool lyre_records_begin(const lyre_records *records, lyre_error *error);
bool lyre_records_print(lyre_records *records, const lyre_chunk *chunk, lyre_error *error);

#endif
