#include "tokenizer/vocabulary.h"

#include <string.h>
#include <xxhash.h>

enum { FILTER_BITS = 19, HEAD_BYTES = 19 };

/* Most pieces fit in `head`, which spares a look at the text. */
struct lyre_piece {
    char head[HEAD_BYTES];
    bool continues;       /* a word */
    uint32_t start, size; /* in the vocabulary's text; an empty slot has size 0 */
    int32_t id;
};

bool lyre_vocabulary_init(lyre_vocabulary *vocabulary, size_t count, lyre_error *error) {
    size_t slots = 16;
    while (slots < 2 * count)
        slots *= 2;
    *vocabulary =
        (lyre_vocabulary){.slots = lyre_allocate_table(slots * sizeof *vocabulary->slots, error),
                          .mask = slots - 1,
                          .filter = lyre_allocate((1 << FILTER_BITS) / 8, 1, error)};
    return vocabulary->slots && vocabulary->filter;
}

void lyre_vocabulary_free(lyre_vocabulary *vocabulary) {
    free(vocabulary->slots);
    free(vocabulary->filter);
    lyre_bytes_free(&vocabulary->text);
}

uint64_t lyre_vocabulary_hash(const lyre_vocabulary *vocabulary) {
    return XXH3_64bits_withSeed(vocabulary->slots,
                                (vocabulary->mask + 1) * sizeof *vocabulary->slots,
                                XXH3_64bits(vocabulary->text.data, vocabulary->text.size));
}

/* A piece's hash grows a byte at a time, so one pass gives those of all of a word's starts. */
static uint64_t first_hash(bool continues) {
    return continues ? 0xBF58476D1CE4E5B9U : 0x94D049BB133111EBU;
}

static uint64_t next_hash(uint64_t hash, char byte) {
    return (hash ^ (unsigned char)byte) * 0x9E3779B97F4A7C15U;
}

static uint64_t hash_piece(const char *text, size_t size, bool continues) {
    uint64_t hash = first_hash(continues);
    for (size_t i = 0; i < size; i++)
        hash = next_hash(hash, text[i]);
    return hash;
}

static bool spells(const lyre_vocabulary *vocabulary, const struct lyre_piece *piece,
                   const char *text) {
    const char *own =
        piece->size <= HEAD_BYTES ? piece->head : vocabulary->text.data + piece->start;
    return memcmp(own, text, piece->size) == 0;
}

/* The slot that holds this piece, or the empty one where it belongs. */
static struct lyre_piece *probe(const lyre_vocabulary *vocabulary, const char *text, size_t size,
                                uint64_t hash, bool continues) {
    for (size_t place = hash >> 40;; place++) {
        struct lyre_piece *slot = &vocabulary->slots[place & vocabulary->mask];
        if (slot->size == 0 ||
            (slot->size == size && slot->continues == continues && spells(vocabulary, slot, text)))
            return slot;
    }
}

static int32_t find_piece(const lyre_vocabulary *vocabulary, const char *text, size_t size,
                          uint64_t hash, bool continues) {
    size_t bit = hash >> (64 - FILTER_BITS);
    if (!(vocabulary->filter[bit / 8] >> bit % 8 & 1))
        return LYRE_NO_TOKEN;
    const struct lyre_piece *slot = probe(vocabulary, text, size, hash, continues);
    return slot->size ? slot->id : LYRE_NO_TOKEN;
}

static size_t prefix_size(const char *token, size_t size) {
    return size > 2 && token[0] == '#' && token[1] == '#' ? 2 : 0;
}

bool lyre_vocabulary_add(lyre_vocabulary *vocabulary, const char *token, size_t size, int32_t id,
                         lyre_error *error) {
    size_t prefix = prefix_size(token, size);
    struct lyre_piece piece = {.continues = prefix > 0,
                               .start = (uint32_t)vocabulary->text.size,
                               .size = (uint32_t)(size - prefix),
                               .id = id};
    if (!lyre_bytes_append(&vocabulary->text, token + prefix, piece.size, error))
        return false;
    uint64_t hash = hash_piece(token + prefix, piece.size, prefix > 0);
    memcpy(piece.head, token + prefix, piece.size < HEAD_BYTES ? piece.size : HEAD_BYTES);
    *probe(vocabulary, token + prefix, piece.size, hash, prefix > 0) = piece;
    size_t bit = hash >> (64 - FILTER_BITS);
    vocabulary->filter[bit / 8] |= 1 << bit % 8;
    if (piece.size > vocabulary->longest)
        vocabulary->longest = piece.size;
    return true;
}

int32_t lyre_vocabulary_find(const lyre_vocabulary *vocabulary, const char *token, size_t size) {
    size_t prefix = prefix_size(token, size);
    uint64_t hash = hash_piece(token + prefix, size - prefix, prefix > 0);
    return find_piece(vocabulary, token + prefix, size - prefix, hash, prefix > 0);
}

static bool is_inside_character(char byte) {
    return (byte & 0xC0) == 0x80;
}

size_t lyre_vocabulary_split(const lyre_vocabulary *vocabulary, const char *word, size_t size,
                             int32_t *ids) {
    size_t count = 0;
    for (size_t start = 0; start < size; count++) {
        size_t end = size - start > vocabulary->longest ? start + vocabulary->longest : size;
        uint64_t hashes[4 * LYRE_MAX_WORD_CHARACTERS], hash = first_hash(start > 0);
        for (size_t i = start; i < end; i++)
            hashes[i] = hash = next_hash(hash, word[i]);
        for (; end > start; end--) {
            ids[count] =
                find_piece(vocabulary, word + start, end - start, hashes[end - 1], start > 0);
            if (ids[count] != LYRE_NO_TOKEN && (end == size || !is_inside_character(word[end])))
                break;
        }
        if (end == start)
            return 0;
        start = end;
    }
    return count;
}
