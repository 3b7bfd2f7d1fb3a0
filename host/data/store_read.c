#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "host/data/store_format.h"

enum { STRIDE_BYTES = 16 << 20 };

static bool fail_damaged(lyre_error *error, const char *part) {
    return lyre_fail(error, "its %s damaged", part);
}

/* Leaves the pages to the kernel's cache, so that they do not count as this process's memory. */
static void let_go(const lyre_mapping *mapping, size_t start, size_t size) {
    madvise((void *)(mapping->data + start), size, MADV_DONTNEED);
}

static bool check_bytes(const lyre_mapping *mapping, uint64_t checksum, lyre_error *error) {
    XXH3_state_t *state = XXH3_createState();
    if (!state)
        return lyre_fail(error, "out of memory");
    XXH3_64bits_reset(state);
    size_t end = mapping->size - sizeof checksum;
    for (size_t start = 0; start < end; start += STRIDE_BYTES) {
        size_t size = end - start < STRIDE_BYTES ? end - start : STRIDE_BYTES;
        XXH3_64bits_update(state, mapping->data + start, size);
        let_go(mapping, start, size);
    }
    bool matches = XXH3_64bits_digest(state) == checksum;
    XXH3_freeState(state);
    return matches || lyre_fail(error, "it fails its checksum");
}

static bool read_footer(const lyre_mapping *mapping, const XXH128_hash_t *key,
                        lyre_store_footer *footer, lyre_error *error) {
    size_t body = mapping->size - sizeof *footer;
    memcpy(footer, mapping->data + body, sizeof *footer);
    if (memcmp(footer->magic, LYRE_STORE_MAGIC, sizeof footer->magic) != 0)
        return lyre_fail(error, "it is cut off");
    if (footer->version != LYRE_STORE_VERSION || (key && !XXH128_isEqual(*key, footer->key)))
        return lyre_fail(error, "it is of another version or for other songs");
    if (key && !check_bytes(mapping, footer->checksum, error))
        return false;
    /* With a zero at the body's end, every string in the body ends inside it. */
    return (footer->records_bytes < body && mapping->data[body - 1] == 0 && footer->songs > 0 &&
            footer->songs <= UINT32_MAX &&
            footer->songs <= (body - footer->records_bytes) / sizeof(lyre_store_entry) &&
            footer->classes >= 2 && footer->classes <= LYRE_MAX_CLASSES) ||
           fail_damaged(error, "footer is");
}

static bool read_texts(lyre_dataset *dataset, const lyre_store_footer *footer, lyre_error *error) {
    const char *data = (const char *)dataset->mapping.data;
    const char *at = data + footer->records_bytes + footer->songs * sizeof(lyre_store_entry);
    const char *end = data + dataset->mapping.size - sizeof *footer;
    dataset->class_names = (char **)lyre_allocate(footer->classes, sizeof(char *), error);
    if (!dataset->class_names)
        return false;
    for (; at < end && dataset->classes < (int)footer->classes; at += strlen(at) + 1)
        dataset->class_names[dataset->classes++] = (char *)at;
    if (at == end)
        return fail_damaged(error, "class names are");
    dataset->notices = *at ? at : NULL;
    return true;
}

static lyre_example song_of(const lyre_store_entry *entry, const unsigned char *record) {
    lyre_example song = {.row = entry->row,
                         .ids = (const int32_t *)record,
                         .length = (int)entry->tokens,
                         .label = (int)entry->label,
                         .split = (lyre_split)entry->split};
    const char *name = (const char *)(song.ids + song.length);
    const char **names[LYRE_SONG_NAMES] = {&song.id, &song.title, &song.artist};
    for (int i = 0; i < LYRE_SONG_NAMES; name += entry->name_bytes[i++])
        *names[i] = entry->name_bytes[i] ? name : NULL;
    return song;
}

static bool read_songs(lyre_dataset *dataset, const lyre_store_footer *footer, lyre_error *error) {
    dataset->songs = lyre_allocate(footer->songs, sizeof *dataset->songs, error);
    if (!dataset->songs)
        return false;
    const unsigned char *data = dataset->mapping.data;
    for (size_t offset = 0; dataset->count < footer->songs; dataset->count++) {
        lyre_store_entry entry;
        memcpy(&entry, data + footer->records_bytes + dataset->count * sizeof entry, sizeof entry);
        size_t bytes = lyre_record_bytes(entry.tokens, entry.name_bytes);
        if (entry.tokens < 2 || entry.tokens > LYRE_MAX_SONG_TOKENS ||
            entry.label >= footer->classes || entry.split >= LYRE_SPLIT_COUNT ||
            bytes > footer->records_bytes - offset)
            return fail_damaged(error, "list of songs is");
        dataset->songs[dataset->count] = song_of(&entry, data + offset);
        offset += bytes;
        dataset->sizes[entry.split]++;
        dataset->tokens += entry.tokens;
        if ((int)entry.tokens > dataset->max_length)
            dataset->max_length = (int)entry.tokens;
    }
    let_go(&dataset->mapping, 0, dataset->mapping.size);
    return true;
}

static bool list_members(lyre_dataset *dataset, lyre_error *error) {
    for (int split = 0; split < LYRE_SPLIT_COUNT; split++) {
        dataset->members[split] = lyre_allocate(dataset->sizes[split], sizeof(uint32_t), error);
        if (!dataset->members[split])
            return false;
    }
    size_t listed[LYRE_SPLIT_COUNT] = {0};
    for (size_t i = 0; i < dataset->count; i++) {
        lyre_split split = dataset->songs[i].split;
        dataset->members[split][listed[split]++] = (uint32_t)i;
    }
    return true;
}

static bool map_file(int file, lyre_mapping *mapping, lyre_error *error) {
    struct stat status;
    if (fstat(file, &status) != 0)
        return lyre_fail_errno(error, "cannot read the prepared songs");
    if ((size_t)status.st_size <= sizeof(lyre_store_footer))
        return lyre_fail(error, "it is cut off");
    void *data = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
    if (data == MAP_FAILED)
        return lyre_fail_errno(error, "cannot map the prepared songs");
    *mapping = (lyre_mapping){data, (size_t)status.st_size};
    return true;
}

lyre_dataset *lyre_store_open(int file, const XXH128_hash_t *key, lyre_error *error) {
    lyre_dataset *dataset = lyre_allocate(1, sizeof *dataset, error);
    lyre_store_footer footer;
    if (!dataset || !map_file(file, &dataset->mapping, error) ||
        !read_footer(&dataset->mapping, key, &footer, error) ||
        !read_texts(dataset, &footer, error) || !read_songs(dataset, &footer, error) ||
        !list_members(dataset, error)) {
        lyre_dataset_free(dataset);
        return NULL;
    }
    dataset->rows_read = footer.counts.rows_read;
    memcpy(dataset->dropped, footer.counts.dropped, sizeof dataset->dropped);
    dataset->near_duplicates = footer.counts.near_duplicates;
    dataset->songs_cut = footer.counts.songs_cut;
    dataset->fingerprint = footer.fingerprint;
    return dataset;
}

void lyre_dataset_free(lyre_dataset *dataset) {
    if (!dataset)
        return;
    for (int split = 0; split < LYRE_SPLIT_COUNT; split++)
        free(dataset->members[split]);
    free(dataset->songs);
    free((void *)dataset->class_names);
    lyre_unmap_file(&dataset->mapping);
    free(dataset);
}
