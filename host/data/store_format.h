/* The structures of the file that store.h describes. */
#ifndef LYRE_HOST_DATA_STORE_FORMAT_H
#define LYRE_HOST_DATA_STORE_FORMAT_H

#include "core/numbers.h"
#include "host/data/store.h"

#define LYRE_STORE_MAGIC "LYREDATA"
enum { LYRE_STORE_VERSION = 1 };

typedef struct {
    uint64_t row;
    uint32_t name_bytes[LYRE_SONG_NAMES];
    uint32_t tokens, label, split;
} lyre_store_entry;

typedef struct {
    lyre_row_counts counts;
    uint64_t songs, classes, records_bytes, fingerprint;
    XXH128_hash_t key;
    char magic[8];
    uint64_t version, checksum;
} lyre_store_footer;

static inline size_t lyre_record_bytes(size_t tokens, const uint32_t name_bytes[LYRE_SONG_NAMES]) {
    return tokens * sizeof(int32_t) + lyre_round_up(lyre_names_bytes(name_bytes), sizeof(int32_t));
}

#endif
