#include "host/data/build.h"

#include <string.h>

#include "host/data/describe.h"
#include "host/data/scan.h"
#include "host/data/split.h"
#include "host/data/tokens.h"

enum { TEXT_MEMORY_BYTES = 128 << 20, SKETCH_MEMORY_BYTES = 256 << 20 };

typedef struct {
    const lyre_dataset_request *request;
    lyre_filter filter;
    lyre_sample sample;
    lyre_collection kept; /* borrows the sample's candidates */
    uint32_t *order;      /* of the kept songs, by row */
    const char *class_names[LYRE_MAX_CLASSES];
    lyre_bytes notices;
    lyre_store_writer store;
    lyre_store_summary summary;
} builder;

typedef struct {
    const char *name;
    int label; /* in the filter's list */
} class_entry;

static bool choose_songs(builder *build, lyre_error *error) {
    lyre_sample *sample = &build->sample;
    if (!lyre_filter_init(&build->filter, build->request->data, build->request->label, error) ||
        !lyre_scan(build->request, &build->filter, sample, &build->kept.texts,
                   &build->summary.counts, error) ||
        !lyre_filter_finish(&build->filter, &build->notices, error) ||
        !lyre_sample_finish(sample, build->filter.classes.shown, &build->notices, error))
        return false;
    if (sample->count >= UINT32_MAX)
        return lyre_fail(error, "over four billion songs are kept. Set data.max_songs");
    build->kept.songs = sample->candidates;
    build->kept.count = (uint32_t)sample->count;
    return true;
}

static int by_name(const void *a, const void *b) {
    return strverscmp(((const class_entry *)a)->name, ((const class_entry *)b)->name);
}

/* Gives the final ids to the classes that have songs. */
static bool number_classes(builder *build, lyre_error *error) {
    const lyre_names *names = &build->filter.classes;
    lyre_candidate *songs = build->kept.songs;
    bool has_songs[LYRE_MAX_CLASSES] = {0};
    for (uint32_t i = 0; i < build->kept.count; i++)
        has_songs[songs[i].label] = true;
    class_entry entries[LYRE_MAX_CLASSES];
    int count = 0;
    for (int label = 0; label < names->count; label++) {
        if (has_songs[label])
            entries[count++] = (class_entry){names->shown[label], label};
        else if (!lyre_bytes_format(&build->notices, error,
                                    "The class \"%s\" has no songs, so it is left out.\n",
                                    names->shown[label]))
            return false;
    }
    if (!build->filter.classes_are_listed)
        qsort(entries, count, sizeof *entries, by_name);
    uint16_t final_ids[LYRE_MAX_CLASSES] = {0};
    for (int id = 0; id < count; id++) {
        final_ids[entries[id].label] = (uint16_t)id;
        build->class_names[id] = entries[id].name;
    }
    for (uint32_t i = 0; i < build->kept.count; i++)
        songs[i].label = final_ids[songs[i].label];
    build->summary.classes = count;
    return true;
}

static bool check_enough(const builder *build, lyre_error *error) {
    const char *path = build->request->data->path;
    const lyre_row_counts *counts = &build->summary.counts;
    if (build->summary.classes >= 2)
        return true;
    if (!counts->rows_read)
        return lyre_fail(error, "%s has a header but no songs", path);
    if (!build->filter.has_column[LYRE_COLUMN_LABEL])
        return lyre_fail(error,
                         "%s has no labels. Training needs a table with the columns \"lyrics\" and "
                         "\"%s\"",
                         path, build->filter.label.column);
    const lyre_odd_values *odd = &build->filter.odd[LYRE_COLUMN_LABEL];
    lyre_error example = {""};
    if (odd->count)
        lyre_fail(&example, ". One unused label is \"%s\"", odd->first);
    lyre_row_summary rows =
        lyre_summarize_rows(counts->rows_read, build->kept.count, counts->dropped);
    if (!build->summary.classes)
        return lyre_fail(error, "%s leaves no songs to train on. %s%s", path, rows.text,
                         example.message);
    return lyre_fail(error, "%s leaves only the class \"%s\", and training needs two. %s%s", path,
                     build->class_names[0], rows.text, example.message);
}

static int by_row(const void *left, const void *right, void *argument) {
    const lyre_candidate *songs = argument;
    uint64_t a = songs[*(const uint32_t *)left].row, b = songs[*(const uint32_t *)right].row;
    return (a > b) - (a < b);
}

/* The songs themselves stay in order of rank, so the order of rows has no say in the split. */
static bool order_by_row(builder *build, lyre_error *error) {
    lyre_collection *kept = &build->kept;
    build->order = lyre_allocate(kept->count, sizeof *build->order, error);
    if (!build->order)
        return false;
    for (uint32_t i = 0; i < kept->count; i++)
        build->order[i] = i;
    qsort_r(build->order, kept->count, sizeof *build->order, by_row, kept->songs);
    for (uint32_t place = 0; place < kept->count; place++)
        kept->songs[build->order[place]].place = place;
    return true;
}

static bool check_split(builder *build, lyre_error *error) {
    bool has[LYRE_SPLIT_COUNT][LYRE_MAX_CLASSES] = {0}, has_test = false;
    for (uint32_t i = 0; i < build->kept.count; i++) {
        const lyre_candidate *song = &build->kept.songs[i];
        has[song->split][song->label] = true;
        has_test |= song->split == LYRE_TEST;
    }
    const char *split_by = build->request->data->split_by;
    for (int label = 0; label < build->summary.classes; label++)
        if (!has[LYRE_TRAIN][label])
            return lyre_fail(error,
                             "data.split_by = %s leaves the class \"%s\" no training song. Split "
                             "another way, or leave it out of the task's `classes`",
                             split_by, build->class_names[label]);
    bool is_by_song = build->filter.split_rule == LYRE_SPLIT_BY_SONG;
    if (!has_test && !is_by_song && build->request->data->test_share > 0)
        return lyre_bytes_format(&build->notices, error, "data.split_by leaves no test songs.\n");
    for (int label = 0; label < build->summary.classes && has_test; label++)
        if (!has[LYRE_TEST][label])
            return lyre_bytes_format(&build->notices, error, "No test song is \"%s\": %s.\n",
                                     build->class_names[label],
                                     is_by_song ? "the class has too few distinct songs"
                                                : "data.split_by puts none there");
    return true;
}

static bool write_songs(builder *build, lyre_error *error) {
    lyre_store_summary *summary = &build->summary;
    if (!lyre_tokenize_songs(&build->kept, build->order, build->request, &build->store, summary,
                             error) ||
        !lyre_split_songs(&build->kept, build->request, lyre_filter_has_given_split(&build->filter),
                          &summary->counts, &build->notices, error) ||
        !check_split(build, error))
        return false;
    summary->songs = build->kept.songs;
    summary->order = build->order;
    summary->count = build->kept.count;
    summary->class_names = build->class_names;
    summary->notices = build->notices.data;
    return lyre_store_finish(&build->store, summary, error);
}

bool lyre_build_dataset(const lyre_dataset_request *request, XXH128_hash_t key,
                        lyre_workplace *place, int file, lyre_error *error) {
    builder build = {.request = request,
                     .sample.settings = request->data,
                     .kept.texts = {.place = place, .memory_bytes = TEXT_MEMORY_BYTES},
                     .kept.sketches = {.place = place, .memory_bytes = SKETCH_MEMORY_BYTES},
                     .summary.key = key};
    build.sample.dropped = build.summary.counts.dropped;
    bool ok = lyre_store_begin(&build.store, place, file, error) && choose_songs(&build, error) &&
              number_classes(&build, error) && check_enough(&build, error) &&
              order_by_row(&build, error) && write_songs(&build, error);
    lyre_store_writer_free(&build.store);
    lyre_bytes_free(&build.notices);
    free(build.order);
    lyre_scratch_free(&build.kept.sketches);
    lyre_scratch_free(&build.kept.texts);
    lyre_sample_free(&build.sample);
    lyre_filter_free(&build.filter);
    return ok;
}
