/* Spaces, line breaks and ASCII punctuation cut the text into spans, each of which has the same ids
 * wherever it stands. So spans are found 64 bytes at a time and looked up in a cache, with no
 * branch that depends on their letters or lengths. The general path in words.c takes those that it
 * lacks. */
#include <ctype.h>

#include "core/sixteen.h"
#include "tokenizer/words.h"

enum {
    KEY_BYTES = 16,
    CACHED_IDS = 3, /* fills an entry's 32 bytes */
    SET_BITS = 14,
    CHUNK_BYTES = 512,
    STRIDE = 64
};

/* A span of up to KEY_BYTES, lower-cased where the tokenizer does that, and padded with zeros.
 * Zero bytes in a text are dropped, so a span that ends in some is rightly the same key. */
typedef struct {
    uint64_t low, high;
} span_key;

typedef struct {
    span_key key;
    int32_t ids[CACHED_IDS];
    uint32_t count;
} cached_span;

/* One line of the CPU's cache. A newcomer replaces the second span, and moves up if it comes again,
 * so rare words do not push out common ones. */
typedef struct {
    _Alignas(64) cached_span first;
    cached_span second;
} cache_set;

struct lyre_encoder {
    cache_set sets[1 << SET_BITS];
    span_key key_masks[KEY_BYTES + 1]; /* by the length of a run, where 0 is a punctuation mark */
    lyre_word_reader reader;
};

typedef struct {
    span_key key;
    cache_set *set;
    uint32_t start, run; /* in the chunk; see run_length */
} span;

/* A part of the text, with a bit for each byte. */
typedef struct {
    char bytes[CHUNK_BYTES + STRIDE];
    uint64_t in_run[CHUNK_BYTES / STRIDE + 1]; /* no space, line break or ASCII punctuation */
    uint64_t starts[CHUNK_BYTES / STRIDE];     /* of spans: runs, and each punctuation mark */
} chunk;

lyre_encoder *lyre_encoder_create(const lyre_tokenizer *tokenizer, lyre_error *error) {
    lyre_encoder *encoder = lyre_allocate_table(sizeof *encoder, error);
    if (!encoder)
        return NULL;
    encoder->reader.tokenizer = tokenizer;
    for (size_t size = 0; size <= KEY_BYTES; size++)
        memset(&encoder->key_masks[size], 0xFF, size ? size : 1);
    return encoder;
}

void lyre_encoder_free(lyre_encoder *encoder) {
    free(encoder);
}

static void scan_chunk(chunk *part, const char *text, size_t size, bool lower_case) {
    memcpy(part->bytes, text, size);
    memset(part->bytes + size, ' ', STRIDE);
    uint8_t case_bit = lower_case ? 0x20 : 0;
    uint64_t carry = 0;
    size_t stride = 0;
    for (; stride * STRIDE < size; stride++) {
        uint64_t marks = 0, spaces = 0;
        for (int shift = 0; shift < STRIDE; shift += 16) {
            char *at = part->bytes + stride * STRIDE + shift;
            lyre_sixteen bytes = lyre_load_sixteen(at);
            lyre_verdicts is_letter = lyre_in_range(bytes | 0x20, 'a', 'z');
            lyre_verdicts is_mark =
                lyre_in_range(bytes, '!', '~') & ~is_letter & ~lyre_in_range(bytes, '0', '9');
            lyre_verdicts is_space = (bytes == ' ') | (bytes == '\n');
            marks |= (uint64_t)lyre_verdict_bits(is_mark) << shift;
            spaces |= (uint64_t)lyre_verdict_bits(is_space) << shift;
            bytes |= (lyre_sixteen)is_letter & case_bit;
            memcpy(at, &bytes, sizeof bytes);
        }
        uint64_t in_run = ~(marks | spaces);
        part->in_run[stride] = in_run;
        part->starts[stride] = marks | (in_run & ~(in_run << 1 | carry));
        carry = in_run >> (STRIDE - 1);
    }
    part->in_run[stride] = 0;
}

/* Exact up to 56 bytes, and 0 at a punctuation mark. */
static size_t run_length(const chunk *part, size_t start) {
    uint64_t bits;
    memcpy(&bits, (const char *)part->in_run + start / 8, sizeof bits);
    return (size_t)__builtin_ctzll(~(bits >> start % 8) | 1ULL << 56);
}

/* Asks for each span's set long before it is needed, as most of the time would go to waiting. */
static size_t list_spans(lyre_encoder *encoder, const chunk *part, size_t size, span *spans) {
    size_t count = 0;
    for (size_t first = 0; first < size; first += STRIDE) {
        for (uint64_t starts = part->starts[first / STRIDE]; starts; starts &= starts - 1) {
            size_t start = first + (size_t)__builtin_ctzll(starts), run = run_length(part, start);
            span_key key, mask = encoder->key_masks[run < KEY_BYTES ? run : KEY_BYTES];
            memcpy(&key, part->bytes + start, sizeof key);
            key = (span_key){key.low & mask.low, key.high & mask.high};
            cache_set *set =
                &encoder->sets[(key.low + key.high) * 0x9E3779B97F4A7C15U >> (64 - SET_BITS)];
            __builtin_prefetch(set);
            spans[count++] = (span){key, set, (uint32_t)start, (uint32_t)run};
        }
    }
    return count;
}

static bool holds(const cached_span *slot, span_key key) {
    return ((slot->key.low ^ key.low) | (slot->key.high ^ key.high)) == 0;
}

static bool ends_run(char byte) {
    return byte == ' ' || byte == '\n' || ((unsigned char)byte < 128 && ispunct(byte));
}

/* The span at the cursor, by the general path. */
static void take_span(lyre_encoder *encoder, lyre_cursor *at, size_t run) {
    do
        lyre_take_word(&encoder->reader, at);
    while (run && !at->truncated && at->text < at->text_end && !ends_run(*at->text));
}

/* The span at the cursor, which is not the first of its set. */
__attribute__((noinline)) static void take_rare_span(lyre_encoder *encoder, lyre_cursor *at,
                                                     const span *next) {
    size_t run = next->run;
    if (run > KEY_BYTES || at->ids_end - at->ids < CACHED_IDS ||
        lyre_may_start_special(encoder->reader.tokenizer, *at->text)) {
        take_span(encoder, at, run);
        return;
    }
    span_key key = next->key;
    cache_set *set = next->set;
    if (holds(&set->second, key)) {
        cached_span found = set->second;
        set->second = set->first;
        set->first = found;
        memcpy(at->ids, found.ids, sizeof found.ids);
        at->ids += found.count;
        at->text += run ? run : 1;
        return;
    }
    const int32_t *ids = at->ids;
    take_span(encoder, at, run);
    size_t count = (size_t)(at->ids - ids);
    if (count <= CACHED_IDS && !at->truncated) {
        set->second = (cached_span){.key = key, .count = (uint32_t)count};
        memcpy(set->second.ids, ids, count * sizeof *ids);
    }
}

/* A chunk ends between spans, unless one span fills it. */
static size_t chunk_size(const lyre_cursor *at) {
    if (at->text_end - at->text <= CHUNK_BYTES)
        return (size_t)(at->text_end - at->text);
    size_t size = CHUNK_BYTES;
    while (size && !ends_run(at->text[size - 1]))
        size--;
    return size ? size : CHUNK_BYTES;
}

static void take_chunk(lyre_encoder *encoder, lyre_cursor *at) {
    chunk part;
    const char *text = at->text;
    size_t size = chunk_size(at);
    scan_chunk(&part, text, size, encoder->reader.tokenizer->folding.lower_case);
    span spans[CHUNK_BYTES];
    const span *end = spans + list_spans(encoder, &part, size, spans);
    int32_t *ids = at->ids, *ids_end = at->ids_end; /* copies, which stay in registers */
    for (const span *next = spans; next < end; next++) {
        const cached_span *slot = &next->set->first;
        if (next->run <= KEY_BYTES && ids_end - ids >= CACHED_IDS && holds(slot, next->key)) {
            memcpy(ids, slot->ids, sizeof slot->ids);
            ids += slot->count;
            continue;
        }
        at->text = text + next->start;
        at->ids = ids;
        take_rare_span(encoder, at, next);
        ids = at->ids;
        /* A special token covers several spans, and a long run may leave the chunk. */
        if (at->truncated || at->text > text + next->start + (next->run ? next->run : 1))
            return;
    }
    at->text = text + size;
    at->ids = ids;
}

lyre_encoding lyre_encode(lyre_encoder *encoder, const char *text, size_t length, int32_t *ids,
                          size_t max_tokens) {
    const lyre_tokenizer *tokenizer = encoder->reader.tokenizer;
    ids[0] = tokenizer->first_id;
    lyre_cursor at = {text, text + length, ids + 1, ids + max_tokens - 1, false};
    while (!at.truncated && at.text < at.text_end)
        take_chunk(encoder, &at);
    *at.ids++ = tokenizer->last_id;
    return (lyre_encoding){(size_t)(at.ids - ids), at.truncated};
}
