/* The records of a JSON Lines document: one object a line, whose keys are the columns. */
#ifndef LYRE_HOST_DATA_JSON_LINES_H
#define LYRE_HOST_DATA_JSON_LINES_H

#include "host/data/columns.h"
#include "host/data/lines.h"

typedef struct lyre_json_lines lyre_json_lines;

/* It borrows `lines`. */
lyre_json_lines *lyre_json_lines_open(lyre_lines *lines, lyre_wanted_columns wanted,
                                      lyre_error *error);
/* Sets the row's fields, lyrics_length and line. */
lyre_read_result lyre_json_lines_next(lyre_json_lines *records, lyre_row *row, lyre_error *error);
void lyre_json_lines_close(lyre_json_lines *records);

#endif
