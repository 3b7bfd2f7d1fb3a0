/* The rows of a CSV or TSV document. */
#ifndef LYRE_HOST_DATA_TABLE_H
#define LYRE_HOST_DATA_TABLE_H

#include "host/data/header.h"

typedef struct lyre_table lyre_table;

/* Reads up to the end of the header and checks its columns. The table borrows `lines`. */
lyre_table *lyre_table_open(lyre_lines *lines, lyre_header header, lyre_wanted_columns wanted,
                            lyre_error *error);
/* Sets the row's fields, lyrics_length and line. */
lyre_read_result lyre_table_next(lyre_table *table, lyre_row *row, lyre_error *error);
void lyre_table_close(lyre_table *table);

#endif
