/* The tokenizer's fields, which load.c fills and encoder.c reads. */
#ifndef LYRE_TOKENIZER_INTERNAL_H
#define LYRE_TOKENIZER_INTERNAL_H

#include "tokenizer/characters.h"
#include "tokenizer/tokenizer.h"
#include "tokenizer/vocabulary.h"

enum { LYRE_MAX_SPECIAL_TOKENS = 1024, LYRE_MAX_SPECIAL_BYTES = 64 };

/* A token such as [SEP], which is matched in the text before any folding. */
typedef struct {
    char text[LYRE_MAX_SPECIAL_BYTES]; /* starts with ASCII punctuation */
    uint32_t size;
    int32_t id;
} lyre_special_token;

struct lyre_tokenizer {
    lyre_folding folding;
    lyre_vocabulary vocabulary;
    int size;
    int32_t first_id, last_id, unknown_id; /* [CLS], [SEP] and [UNK] */
    bool starts_special[128];
    int special_count;
    lyre_special_token specials[LYRE_MAX_SPECIAL_TOKENS];
};

#endif
