#include "tokenizer/words.h"

#include <string.h>
#include <utf8proc.h>

static void emit(lyre_cursor *at, const int32_t *ids, size_t count) {
    for (size_t i = 0; i < count && !at->truncated; i++) {
        if (at->ids == at->ids_end)
            at->truncated = true;
        else
            *at->ids++ = ids[i];
    }
}

/* `word` is folded, and has from 1 to LYRE_MAX_WORD_CHARACTERS characters. */
static void emit_word(const lyre_word_reader *reader, lyre_cursor *at, const char *word,
                      size_t size) {
    int32_t ids[LYRE_MAX_WORD_CHARACTERS];
    size_t count = lyre_vocabulary_split(&reader->tokenizer->vocabulary, word, size, ids);
    if (count == 0)
        ids[count++] = reader->tokenizer->unknown_id;
    emit(at, ids, count);
}

/* Folds the character at the cursor, and gives its size in the text. */
static const lyre_folded *peek(lyre_word_reader *reader, const lyre_cursor *at, size_t *size) {
    int32_t code_point = (unsigned char)*at->text;
    utf8proc_ssize_t used = 1;
    if (code_point >= 0x80)
        used = utf8proc_iterate((const uint8_t *)at->text, at->text_end - at->text, &code_point);
    if (used < 0)
        code_point = 0xFFFD;
    *size = used < 0 ? 1 : (size_t)used;
    size_t slot = (uint32_t)code_point % LYRE_CACHED_CHARACTERS;
    if (reader->characters[slot].after != code_point + 1) {
        reader->characters[slot].after = code_point + 1;
        reader->characters[slot].folded = lyre_fold(code_point, reader->tokenizer->folding);
    }
    return &reader->characters[slot].folded;
}

/* Takes the longest special token at the cursor, if there is one. */
static bool take_special(const lyre_word_reader *reader, lyre_cursor *at) {
    if (!lyre_may_start_special(reader->tokenizer, *at->text))
        return false;
    const lyre_special_token *longest = NULL;
    for (int i = 0; i < reader->tokenizer->special_count; i++) {
        const lyre_special_token *special = &reader->tokenizer->specials[i];
        if (special->size <= at->text_end - at->text &&
            memcmp(at->text, special->text, special->size) == 0 &&
            (!longest || special->size > longest->size))
            longest = special;
    }
    if (!longest)
        return false;
    at->text += longest->size;
    emit(at, &longest->id, 1);
    return true;
}

static void take_ordinary(lyre_word_reader *reader, lyre_cursor *at) {
    size_t used;
    const lyre_folded *next = peek(reader, at, &used);
    if (next->kind == LYRE_CHARACTER_SPACE || next->kind == LYRE_CHARACTER_ALONE) {
        at->text += used;
        if (next->size > 0)
            emit_word(reader, at, next->text, next->size);
        return;
    }
    char word[4 * (size_t)LYRE_MAX_WORD_CHARACTERS + sizeof next->text];
    size_t size = 0, characters = 0;
    do {
        characters += next->characters;
        if (characters <= LYRE_MAX_WORD_CHARACTERS) {
            memcpy(word + size, next->text, sizeof next->text);
            size += next->size;
        }
        at->text += used;
        next = at->text < at->text_end ? peek(reader, at, &used) : NULL;
    } while (next && next->kind != LYRE_CHARACTER_SPACE && next->kind != LYRE_CHARACTER_ALONE);
    if (characters > LYRE_MAX_WORD_CHARACTERS)
        emit(at, &reader->tokenizer->unknown_id, 1);
    else if (size > 0)
        emit_word(reader, at, word, size);
}

void lyre_take_word(lyre_word_reader *reader, lyre_cursor *at) {
    if (!take_special(reader, at))
        take_ordinary(reader, at);
}
