#include "host/data/scan.h"

#include <string.h>
#include <xxhash.h>

#include "core/numbers.h"

enum { BLOCK_SONGS = 1024, BLOCK_BYTES = 4 << 20 };

typedef struct {
    lyre_candidate candidates[BLOCK_SONGS];
    lyre_drop_reason verdicts[BLOCK_SONGS];
    int count;
} block;

typedef struct {
    const lyre_data_settings *settings;
    uint64_t seed;
    lyre_reader *reader;
    lyre_filter *filter;
    lyre_dataset *dataset;
    bool ended;
} scan;

/* Copies the strings that outlive the row into one allocation, lyrics first. */
static bool copy_song(const lyre_row *row, lyre_example *song, lyre_error *error) {
    const struct {
        const char *from, **to;
    } strings[] = {{row->fields[LYRE_COLUMN_ID], &song->id},
                   {row->fields[LYRE_COLUMN_TITLE], &song->title},
                   {row->fields[LYRE_COLUMN_ARTIST], &song->artist}};
    size_t size = row->lyrics_length + 1;
    for (size_t i = 0; i < LYRE_COUNT(strings); i++)
        size += strings[i].from ? strlen(strings[i].from) + 1 : 0;
    char *out = lyre_allocate(size, 1, error);
    if (!out)
        return false;
    song->lyrics = out;
    song->lyrics_length = row->lyrics_length;
    out = mempcpy(out, row->fields[LYRE_COLUMN_LYRICS], row->lyrics_length + 1);
    for (size_t i = 0; i < LYRE_COUNT(strings); i++) {
        if (strings[i].from) {
            *strings[i].to = out;
            out = stpcpy(out, strings[i].from) + 1;
        }
    }
    return true;
}

static bool read_block(scan *pass, block *songs, lyre_error *error) {
    for (size_t bytes = 0; !pass->ended && songs->count < BLOCK_SONGS && bytes < BLOCK_BYTES;) {
        lyre_row row;
        lyre_read_result result = lyre_reader_next(pass->reader, &row, error);
        pass->ended = result != LYRE_READ_ROW;
        if (pass->ended)
            return result == LYRE_READ_END;
        pass->dataset->rows_read++;
        lyre_example song = {.row = row.number};
        lyre_drop_reason verdict;
        if (!lyre_filter_row(pass->filter, &row, &verdict, &song.label, error))
            return false;
        if (verdict != LYRE_KEEP) {
            pass->dataset->dropped[verdict]++;
            continue;
        }
        if (!copy_song(&row, &song, error))
            return false;
        songs->candidates[songs->count++].song = song;
        bytes += row.lyrics_length;
    }
    return true;
}

static lyre_drop_reason clean_and_rank(const scan *pass, lyre_candidate *candidate) {
    lyre_example *song = &candidate->song;
    song->lyrics_length =
        lyre_clean(&pass->settings->clean, (char *)song->lyrics, song->lyrics_length);
    candidate->rank = XXH3_64bits_withSeed(song->lyrics, song->lyrics_length, pass->seed);
    return lyre_filter_lyrics(&pass->settings->filter, song->lyrics, song->lyrics_length);
}

static bool read_while_cleaning(scan *pass, block *next, block *current, lyre_error *error) {
    bool ok = true;
#pragma omp parallel
    {
#pragma omp single nowait
        ok = read_block(pass, next, error);
#pragma omp for schedule(dynamic, 16) nowait
        for (int i = 0; i < current->count; i++)
            current->verdicts[i] = clean_and_rank(pass, &current->candidates[i]);
    }
    return ok;
}

/* The block is left with no strings of its own to free. */
static bool offer_block(scan *pass, block *songs, lyre_sample *sample, lyre_error *error) {
    for (int i = 0; i < songs->count; i++) {
        lyre_candidate candidate = songs->candidates[i];
        songs->candidates[i].song.lyrics = NULL;
        if (songs->verdicts[i] != LYRE_KEEP) {
            pass->dataset->dropped[songs->verdicts[i]]++;
            free((char *)candidate.song.lyrics);
        } else if (!lyre_sample_offer(sample, candidate, error)) {
            return false;
        }
    }
    songs->count = 0;
    return true;
}

bool lyre_scan(const lyre_data_settings *settings, uint64_t seed, lyre_filter *filter,
               lyre_sample *sample, lyre_dataset *dataset, lyre_error *error) {
    block *blocks = lyre_allocate(2, sizeof *blocks, error);
    if (!blocks)
        return false;
    scan pass = {.settings = settings, .seed = seed, .filter = filter, .dataset = dataset};
    pass.reader = lyre_reader_open(settings->path, &settings->read, filter->label.column, error);
    bool ok = pass.reader;
    for (int turn = 0; ok && (!pass.ended || blocks[turn].count); turn = !turn)
        ok = read_while_cleaning(&pass, &blocks[!turn], &blocks[turn], error) &&
             offer_block(&pass, &blocks[turn], sample, error);
    lyre_reader_close(pass.reader);
    for (int turn = 0; turn < 2; turn++)
        for (int i = 0; i < blocks[turn].count; i++)
            free((char *)blocks[turn].candidates[i].song.lyrics);
    free(blocks);
    return ok;
}
