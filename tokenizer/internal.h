/* The tokenizer's fields, which load.c fills and the encoder reads. */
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

static inline bool lyre_may_start_special(const lyre_tokenizer *tokenizer, char byte) {
    return (unsigned char)byte < 128 && tokenizer->starts_special[(unsigned char)byte];
}

#endif
