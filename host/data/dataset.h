/* The songs of one classification task: read, cleaned, filtered, sampled, split and tokenized.
 * The dataset owns all that it points to. The same input, settings and seed give the same dataset
 * on any number of threads. */
#ifndef LYRE_HOST_DATA_DATASET_H
#define LYRE_HOST_DATA_DATASET_H

#include <stdio.h>

#include "host/data/settings.h"
#include "tokenizer/tokenizer.h"

typedef enum { LYRE_TRAIN, LYRE_VALIDATION, LYRE_TEST, LYRE_SPLIT_COUNT } lyre_split;

/* A dropped row counts once, under the first of these that applies. */
typedef enum {
    LYRE_DROP_LANGUAGE,
    LYRE_DROP_TAG,
    LYRE_DROP_YEAR,
    LYRE_DROP_VIEWS,
    LYRE_DROP_NO_LABEL,
    LYRE_DROP_OTHER_CLASS,
    LYRE_DROP_EMPTY,
    LYRE_DROP_NOT_A_SONG,
    LYRE_DROP_TOO_SHORT,
    LYRE_DROP_TOO_LONG,
    LYRE_DROP_DUPLICATE,
    LYRE_DROP_NOT_SAMPLED,
    LYRE_DROP_COUNT
} lyre_drop_reason;

/* "train", "validation", "test" */
const char *lyre_split_name(lyre_split split);
/* A key for reports, such as "too_short". */
const char *lyre_drop_name(lyre_drop_reason reason);

typedef struct {
    uint64_t row;                    /* 1 for the input's first song */
    const char *id, *title, *artist; /* NULL where the input lacks the column */
    const char *lyrics;              /* cleaned */
    size_t lyrics_length;
    int label;
    lyre_split split;
    const int32_t *ids; /* with [CLS] and [SEP]; set by lyre_dataset_tokenize */
    int length;
} lyre_example;

typedef struct {
    lyre_example *songs; /* in input order */
    size_t count;
    char **class_names;
    int classes;                         /* at least 2, and each has a training song */
    uint32_t *members[LYRE_SPLIT_COUNT]; /* each split's indices into `songs`, ascending */
    size_t sizes[LYRE_SPLIT_COUNT];      /* validation and test may be empty */

    uint64_t rows_read; /* count + the sum of `dropped` */
    uint64_t dropped[LYRE_DROP_COUNT];
    size_t near_duplicates; /* songs that were tied to another song's split */
    char *notices;          /* lines about skipped filters and short classes, or NULL */

    /* Set by lyre_dataset_tokenize. */
    uint64_t tokens;      /* in all songs, after the cut */
    int max_length;       /* of the longest song */
    size_t songs_cut;     /* longer than max_tokens */
    uint64_t fingerprint; /* of the class names and each song's ids, label and split */
} lyre_dataset;

/* One pass over the input, on OpenMP's threads. With max_songs, memory follows the sample. */
lyre_dataset *lyre_dataset_load(const lyre_data_settings *settings,
                                const lyre_label_settings *label, uint64_t seed, lyre_error *error);
/* Call it once. `max_tokens` includes [CLS] and [SEP]. */
bool lyre_dataset_tokenize(lyre_dataset *dataset, const lyre_tokenizer *tokenizer, int max_tokens,
                           lyre_error *error);
void lyre_dataset_free(lyre_dataset *dataset);

/* A few lines for a person: notices, rows read and dropped, classes, splits and songs cut. */
void lyre_dataset_describe(const lyre_dataset *dataset, FILE *out);

#endif
