#include <string.h>

#include "host/data/store_format.h"

enum { ENTRIES_AT_ONCE = 1024 };

bool lyre_store_begin(lyre_store_writer *writer, lyre_workplace *place, int file,
                      lyre_error *error) {
    *writer = (lyre_store_writer){.place = place, .file = file, .checksum = XXH3_createState()};
    return (writer->checksum && XXH3_64bits_reset(writer->checksum) == XXH_OK) ||
           lyre_fail(error, "out of memory");
}

void lyre_store_writer_free(lyre_store_writer *writer) {
    XXH3_freeState(writer->checksum);
}

bool lyre_append_record(lyre_bytes *records, const lyre_candidate *song, const int32_t *ids,
                        const char *names, lyre_error *error) {
    size_t end = records->size + lyre_record_bytes(song->tokens, song->name_bytes);
    return lyre_bytes_append(records, ids, song->tokens * sizeof *ids, error) &&
           lyre_bytes_append(records, names, lyre_names_bytes(song->name_bytes), error) &&
           lyre_bytes_append(records, &(int32_t){0}, end - records->size, error);
}

static bool put(lyre_store_writer *writer, const void *data, size_t size, lyre_error *error) {
    XXH3_64bits_update(writer->checksum, data, size);
    writer->size += size;
    return lyre_workplace_write(writer->place, writer->file, data, size, error);
}

bool lyre_store_write(lyre_store_writer *writer, const lyre_bytes *bytes, lyre_error *error) {
    return put(writer, bytes->data, bytes->size, error);
}

static bool put_entries(lyre_store_writer *writer, const lyre_store_summary *summary,
                        lyre_error *error) {
    lyre_store_entry entries[ENTRIES_AT_ONCE];
    for (uint32_t place = 0; place < summary->count;) {
        size_t count = 0;
        for (; count < ENTRIES_AT_ONCE && place < summary->count; count++, place++) {
            const lyre_candidate *song = &summary->songs[summary->order[place]];
            entries[count] = (lyre_store_entry){song->row, .tokens = song->tokens,
                                                .label = song->label, .split = song->split};
            memcpy(entries[count].name_bytes, song->name_bytes, sizeof song->name_bytes);
        }
        if (!put(writer, entries, count * sizeof *entries, error))
            return false;
    }
    return true;
}

static bool put_text(lyre_store_writer *writer, const char *text, lyre_error *error) {
    return put(writer, text, strlen(text) + 1, error);
}

static uint64_t fingerprint(const lyre_store_summary *summary) {
    uint64_t hash = summary->ids_hash;
    for (int label = 0; label < summary->classes; label++) {
        const char *name = summary->class_names[label];
        hash = XXH3_64bits_withSeed(name, strlen(name), hash);
    }
    for (uint32_t place = 0; place < summary->count; place++) {
        const lyre_candidate *song = &summary->songs[summary->order[place]];
        const uint16_t roles[] = {song->label, song->split};
        hash = XXH3_64bits_withSeed(roles, sizeof roles, hash);
    }
    return hash;
}

bool lyre_store_finish(lyre_store_writer *writer, const lyre_store_summary *summary,
                       lyre_error *error) {
    lyre_store_footer footer = {.counts = summary->counts,
                                .songs = summary->count,
                                .classes = (uint64_t)summary->classes,
                                .records_bytes = writer->size,
                                .fingerprint = fingerprint(summary),
                                .key = summary->key,
                                .version = LYRE_STORE_VERSION};
    memcpy(footer.magic, LYRE_STORE_MAGIC, sizeof footer.magic);
    bool ok = put_entries(writer, summary, error);
    for (int label = 0; ok && label < summary->classes; label++)
        ok = put_text(writer, summary->class_names[label], error);
    if (!ok || !put_text(writer, summary->notices ? summary->notices : "", error) ||
        !put(writer, &footer, offsetof(lyre_store_footer, checksum), error))
        return false;
    footer.checksum = XXH3_64bits_digest(writer->checksum);
    return put(writer, &footer.checksum, sizeof footer.checksum, error);
}
