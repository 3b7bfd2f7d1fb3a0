/* The encoder's general path, which folds one character at a time and knows every rule. */
#ifndef LYRE_TOKENIZER_WORDS_H
#define LYRE_TOKENIZER_WORDS_H

#include "tokenizer/internal.h"

enum { LYRE_CACHED_CHARACTERS = 4096 };

/* Starts as zeros but for the tokenizer. A folded character replaces whatever has its slot. */
typedef struct {
    const lyre_tokenizer *tokenizer;
    struct {
        int32_t after; /* the code point plus one */
        lyre_folded folded;
    } characters[LYRE_CACHED_CHARACTERS];
} lyre_word_reader;

typedef struct {
    const char *text, *text_end;
    int32_t *ids, *ids_end;
    bool truncated; /* an id did not fit */
} lyre_cursor;

/* Takes one special token, one word, or one character that stands between words. */
void lyre_take_word(lyre_word_reader *reader, lyre_cursor *at);

#endif
