#include "tokenizer/vocabulary.h"

#include <string.h>
#include <xxhash.h>

struct lyre_piece {
    uint32_t start, size; /* in the vocabulary's text; an empty slot has size 0 */
    int32_t id;
    uint32_t tag; /* the hash's high bits, and in the lowest bit whether it continues a word */
};

bool lyre_vocabulary_init(lyre_vocabulary *vocabulary, size_t count, lyre_error *error) {
    size_t slots = 16;
    while (slots < 2 * count)
        slots *= 2;
    *vocabulary = (lyre_vocabulary){.slots = lyre_allocate(slots, sizeof *vocabulary->slots, error),
                                    .mask = slots - 1};
    return vocabulary->slots != NULL;
}

void lyre_vocabulary_free(lyre_vocabulary *vocabulary) {
    free(vocabulary->slots);
    lyre_bytes_free(&vocabulary->text);
}

uint64_t lyre_vocabulary_hash(const lyre_vocabulary *vocabulary) {
    return XXH3_64bits_withSeed(vocabulary->slots,
                                (vocabulary->mask + 1) * sizeof *vocabulary->slots,
                                XXH3_64bits(vocabulary->text.data, vocabulary->text.size));
}

/* The slot that holds this piece, or the empty one where it belongs. */
static struct lyre_piece *probe(const lyre_vocabulary *vocabulary, const char *text, size_t size,
                                bool continues, uint32_t *tag) {
    uint64_t hash = XXH3_64bits_withSeed(text, size, continues);
    *tag = (uint32_t)(hash >> 32) << 1 | continues;
    for (size_t place = hash;; place++) {
        struct lyre_piece *slot = &vocabulary->slots[place & vocabulary->mask];
        if (slot->size == 0 || (slot->tag == *tag && slot->size == size &&
                                memcmp(vocabulary->text.data + slot->start, text, size) == 0))
            return slot;
    }
}

static int32_t find_piece(const lyre_vocabulary *vocabulary, const char *text, size_t size,
                          bool continues) {
    uint32_t tag;
    const struct lyre_piece *slot = probe(vocabulary, text, size, continues, &tag);
    return slot->size ? slot->id : LYRE_NO_TOKEN;
}

static size_t prefix_size(const char *token, size_t size) {
    return size > 2 && token[0] == '#' && token[1] == '#' ? 2 : 0;
}

bool lyre_vocabulary_add(lyre_vocabulary *vocabulary, const char *token, size_t size, int32_t id,
                         lyre_error *error) {
    size_t prefix = prefix_size(token, size);
    struct lyre_piece piece = {
        .start = (uint32_t)vocabulary->text.size, .size = (uint32_t)(size - prefix), .id = id};
    if (!lyre_bytes_append(&vocabulary->text, token + prefix, piece.size, error))
        return false;
    struct lyre_piece *slot = probe(vocabulary, token + prefix, piece.size, prefix > 0, &piece.tag);
    *slot = piece;
    if (piece.size > vocabulary->longest)
        vocabulary->longest = piece.size;
    return true;
}

int32_t lyre_vocabulary_find(const lyre_vocabulary *vocabulary, const char *token, size_t size) {
    size_t prefix = prefix_size(token, size);
    return find_piece(vocabulary, token + prefix, size - prefix, prefix > 0);
}

static bool is_inside_character(char byte) {
    return (byte & 0xC0) == 0x80;
}

size_t lyre_vocabulary_split(const lyre_vocabulary *vocabulary, const char *word, size_t size,
                             int32_t *ids) {
    size_t count = 0;
    for (size_t start = 0; start < size; count++) {
        size_t end = size - start > vocabulary->longest ? start + vocabulary->longest : size;
        for (; end > start; end--) {
            if (end < size && is_inside_character(word[end]))
                continue;
            ids[count] = find_piece(vocabulary, word + start, end - start, start > 0);
            if (ids[count] != LYRE_NO_TOKEN)
                break;
        }
        if (end == start)
            return 0;
        start = end;
    }
    return count;
}
