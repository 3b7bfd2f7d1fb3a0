/* Tokenizers made from a list of tokens, and checks that read as tokens rather than ids. */
#ifndef LYRE_TESTS_TOKENIZER_SPELLING_H
#define LYRE_TESTS_TOKENIZER_SPELLING_H

#include "tests/support/support.h"

#include <string.h>

#include "core/numbers.h"
#include "tokenizer/tokenizer.h"

static const char *const tokens[] = {
    "[PAD]", "[UNK]", "[CLS]",    "[SEP]", "[MASK]", "rain", "##bow", "bow",    "rainbow",
    "Rain",  "##s",   "##ss",     "a",     "##a",    "b",    "##b",   "cafe",   "café",
    "Café",  "Cafe",  "[",        "]",     "$",      "=",    "’",     "sep",    "夜",
    "##夜",  "i",     "##\u0307", "ᄒ",    "##ᅡ",   "##ᆫ", "<",     "<solo>", "<solo>s"};

static inline void write_vocabulary(const char *folder, const char *start, const char *line_end) {
    lyre_bytes text = {0};
    lyre_error error;
    for (size_t i = 0; i < LYRE_COUNT(tokens); i++)
        assert_ok(lyre_bytes_format(&text, &error, "%s%s", i ? line_end : start, tokens[i]), error);
    test_write(folder, "vocab.txt", text.data);
    lyre_bytes_free(&text);
}

/* `expected` is the tokens between [CLS] and [SEP], each followed by a space. The text is tried
 * bare, and then twice with room after it, which brings in the cache. */
static inline void assert_spells(const lyre_tokenizer *tokenizer, const char *text,
                                 const char *expected) {
    lyre_error error;
    lyre_encoder *encoder = lyre_encoder_create(tokenizer, &error);
    assert_ok(encoder, error);
    for (int pass = 0; pass < 3; pass++) {
        char padded[512], spelt[1024] = "";
        int32_t ids[256];
        int length = snprintf(padded, sizeof padded, "%s%*s", text, pass ? 20 : 0, "");
        lyre_encoding encoding = lyre_encode(encoder, padded, length, ids, LYRE_COUNT(ids));
        assert_string_equal(tokens[ids[0]], "[CLS]");
        assert_string_equal(tokens[ids[encoding.count - 1]], "[SEP]");
        for (size_t i = 1, size = 0; i + 1 < encoding.count; i++)
            size += snprintf(spelt + size, sizeof spelt - size, "%s ", tokens[ids[i]]);
        assert_string_equal(spelt, expected);
    }
    lyre_encoder_free(encoder);
}

#endif
