/* Two paths share one word cache. The fast one takes runs of ASCII letters and digits 16 bytes at a
 * time. The general one folds a character at a time, and takes any word that the fast one leaves.
 */
#include "tokenizer/internal.h"

#include <string.h>
#include <utf8proc.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a word's first byte must be its lowest");

enum {
    MAX_WORD_CHARACTERS = 100, /* a longer word is [UNK] */
    KEY_BYTES = 16,
    CACHED_IDS = 3, /* fills an entry's 32 bytes */
    WORD_CACHE_BITS = 15,
    CHARACTER_CACHE_SIZE = 4096
};

/* A folded word of up to KEY_BYTES, padded with zeros, which no word contains. */
typedef struct {
    uint64_t low, high;
} word_key;

typedef struct {
    word_key key;
    int32_t ids[CACHED_IDS];
    uint32_t count;
} cached_word;

typedef struct {
    int32_t code_point;
    lyre_folded folded;
} cached_character;

typedef enum { BYTE_OTHER, BYTE_SPACE, BYTE_PUNCTUATION, BYTE_SPECIAL } byte_kind;

/* Both caches are direct-mapped: a newcomer replaces whatever has its slot. */
struct lyre_encoder {
    cached_word words[1 << WORD_CACHE_BITS];
    cached_character characters[CHARACTER_CACHE_SIZE];
    uint8_t byte_kinds[256];
    int32_t punctuation_ids[128];
    const lyre_tokenizer *tokenizer;
};

typedef struct {
    const char *text, *text_end;
    int32_t *ids, *ids_end;
    bool truncated;
} cursor;

lyre_encoder *lyre_encoder_create(const lyre_tokenizer *tokenizer, lyre_error *error) {
    lyre_encoder *encoder = lyre_allocate(1, sizeof *encoder, error);
    if (!encoder)
        return NULL;
    encoder->tokenizer = tokenizer;
    encoder->characters[0].folded = lyre_fold(0, tokenizer->folding); /* the slot looks filled */
    for (int byte = 0; byte < 128; byte++) {
        lyre_folded folded = lyre_fold(byte, tokenizer->folding);
        if (folded.kind == LYRE_CHARACTER_SPACE)
            encoder->byte_kinds[byte] = BYTE_SPACE;
        if (folded.kind != LYRE_CHARACTER_ALONE)
            continue;
        encoder->byte_kinds[byte] =
            tokenizer->starts_special[byte] ? BYTE_SPECIAL : BYTE_PUNCTUATION;
        int32_t id = lyre_vocabulary_find(&tokenizer->vocabulary, folded.text, folded.size);
        encoder->punctuation_ids[byte] = id == LYRE_NO_TOKEN ? tokenizer->unknown_id : id;
    }
    return encoder;
}

void lyre_encoder_free(lyre_encoder *encoder) {
    free(encoder);
}

static cached_word *cache_slot(lyre_encoder *encoder, word_key key) {
    uint64_t hash =
        (key.low ^ key.low >> 29 ^ key.high * 0xBF58476D1CE4E5B9U) * 0x9E3779B97F4A7C15U;
    return &encoder->words[hash >> (64 - WORD_CACHE_BITS)];
}

static bool holds(const cached_word *slot, word_key key) {
    return ((slot->key.low ^ key.low) | (slot->key.high ^ key.high)) == 0;
}

static void emit(cursor *at, const int32_t *ids, size_t count) {
    for (size_t i = 0; i < count && !at->truncated; i++) {
        if (at->ids == at->ids_end)
            at->truncated = true;
        else
            *at->ids++ = ids[i];
    }
}

/* `word` is folded, and has from 1 to MAX_WORD_CHARACTERS characters. */
static void emit_word(lyre_encoder *encoder, cursor *at, const char *word, size_t size) {
    word_key key = {0};
    cached_word *slot = NULL;
    if (size <= KEY_BYTES) {
        memcpy(&key, word, size);
        slot = cache_slot(encoder, key);
        if (holds(slot, key)) {
            emit(at, slot->ids, slot->count);
            return;
        }
    }
    int32_t ids[MAX_WORD_CHARACTERS];
    size_t count = lyre_vocabulary_split(&encoder->tokenizer->vocabulary, word, size, ids);
    if (count == 0)
        ids[count++] = encoder->tokenizer->unknown_id;
    /* The first slot stays zero. That is the empty word, which lies between two separators. */
    if (slot && slot != encoder->words && count <= CACHED_IDS) {
        *slot = (cached_word){.key = key, .count = (uint32_t)count};
        memcpy(slot->ids, ids, count * sizeof *ids);
    }
    emit(at, ids, count);
}

/* Folds the character at the cursor, and gives its size in the text. */
static const lyre_folded *peek(lyre_encoder *encoder, const cursor *at, size_t *size) {
    int32_t code_point = (unsigned char)*at->text;
    utf8proc_ssize_t used = 1;
    if (code_point >= 0x80)
        used = utf8proc_iterate((const uint8_t *)at->text, at->text_end - at->text, &code_point);
    if (used < 0)
        code_point = 0xFFFD;
    *size = used < 0 ? 1 : (size_t)used;
    cached_character *slot = &encoder->characters[code_point % CHARACTER_CACHE_SIZE];
    if (slot->code_point != code_point)
        *slot = (cached_character){code_point, lyre_fold(code_point, encoder->tokenizer->folding)};
    return &slot->folded;
}

/* Takes the longest special token at the cursor, if there is one. */
static bool take_special(const lyre_encoder *encoder, cursor *at) {
    if (encoder->byte_kinds[(unsigned char)*at->text] != BYTE_SPECIAL)
        return false;
    const lyre_special_token *longest = NULL;
    for (int i = 0; i < encoder->tokenizer->special_count; i++) {
        const lyre_special_token *special = &encoder->tokenizer->specials[i];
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

/* The general path: takes one word, or one character that stands between words. */
static void take_word(lyre_encoder *encoder, cursor *at) {
    size_t used;
    const lyre_folded *next = peek(encoder, at, &used);
    if (next->kind == LYRE_CHARACTER_SPACE || next->kind == LYRE_CHARACTER_ALONE) {
        at->text += used;
        if (next->size > 0)
            emit_word(encoder, at, next->text, next->size);
        return;
    }
    char word[4 * (size_t)MAX_WORD_CHARACTERS + sizeof next->text];
    size_t size = 0, characters = 0;
    do {
        characters += next->characters;
        if (characters <= MAX_WORD_CHARACTERS) {
            memcpy(word + size, next->text, sizeof next->text);
            size += next->size;
        }
        at->text += used;
        next = at->text < at->text_end ? peek(encoder, at, &used) : NULL;
    } while (next && next->kind != LYRE_CHARACTER_SPACE && next->kind != LYRE_CHARACTER_ALONE);
    if (characters > MAX_WORD_CHARACTERS)
        emit(at, &encoder->tokenizer->unknown_id, 1);
    else if (size > 0)
        emit_word(encoder, at, word, size);
}

#define EACH_BYTE(value) (0x0101010101010101U * (uint64_t)(value))

/* Sets the top bit of each byte that is not an ASCII letter or digit. Adding 0x80 - n to seven bits
 * sets the eighth exactly where they are at least n. */
static uint64_t word_ends(uint64_t bytes) {
    uint64_t ascii = bytes & EACH_BYTE(0x7F);
    uint64_t lower = ascii | EACH_BYTE(0x20);
    uint64_t letters = (lower + EACH_BYTE(0x80 - 'a')) & ~(lower + EACH_BYTE(0x7F - 'z'));
    uint64_t digits = (ascii + EACH_BYTE(0x80 - '0')) & ~(ascii + EACH_BYTE(0x7F - '9'));
    return (~(letters | digits) | bytes) & EACH_BYTE(0x80);
}

/* The length of the run of letters and digits at `text`, up to KEY_BYTES, and its key. Bit 0x20
 * lower-cases a letter and is already set in a digit. */
static size_t scan_word(const char *text, uint64_t case_bits, word_key *key) {
    uint64_t low, high;
    memcpy(&low, text, sizeof low);
    uint64_t ends = word_ends(low);
    if (ends) {
        *key = (word_key){(low | case_bits) & (ends ^ (ends - 1)) >> 8, 0};
        return (size_t)__builtin_ctzll(ends) / 8;
    }
    memcpy(&high, text + sizeof low, sizeof high);
    ends = word_ends(high);
    *key = (word_key){low | case_bits, (high | case_bits) & (ends ^ (ends - 1)) >> 8};
    return ends ? sizeof low + (size_t)__builtin_ctzll(ends) / 8 : KEY_BYTES;
}

/* The fast path: takes spaces, punctuation and cached words, and stops at anything else. It works
 * on copies of the cursor's pointers, which then stay in registers. */
static void take_cached_ascii(lyre_encoder *encoder, cursor *at) {
    uint64_t case_bits = encoder->tokenizer->folding.lower_case ? EACH_BYTE(0x20) : 0;
    const char *text = at->text, *text_end = at->text_end;
    int32_t *ids = at->ids, *ids_end = at->ids_end;
    while (text_end - text > KEY_BYTES && ids_end - ids > CACHED_IDS) {
        word_key key;
        size_t size = scan_word(text, case_bits, &key);
        unsigned char following = text[size];
        byte_kind kind = encoder->byte_kinds[following];
        const cached_word *slot = cache_slot(encoder, key);
        if (size == KEY_BYTES || kind == BYTE_OTHER || kind == BYTE_SPECIAL || !holds(slot, key))
            break;
        /* Write everything and keep what counts: a branch here would often be mispredicted. */
        memcpy(ids, slot->ids, sizeof slot->ids);
        ids += slot->count;
        *ids = encoder->punctuation_ids[following & 0x7F];
        ids += kind == BYTE_PUNCTUATION;
        text += size + 1;
    }
    at->text = text;
    at->ids = ids;
}

lyre_encoding lyre_encode(lyre_encoder *encoder, const char *text, size_t length, int32_t *ids,
                          size_t max_tokens) {
    ids[0] = encoder->tokenizer->first_id;
    cursor at = {text, text + length, ids + 1, ids + max_tokens - 1, false};
    while (!at.truncated) {
        take_cached_ascii(encoder, &at);
        if (at.text == at.text_end)
            break;
        if (!take_special(encoder, &at))
            take_word(encoder, &at);
    }
    *at.ids++ = encoder->tokenizer->last_id;
    return (lyre_encoding){(size_t)(at.ids - ids), at.truncated};
}
