#include "host/data/dataset.h"

#include "host/data/describe.h"
#include "host/data/scan.h"
#include "host/data/split.h"
#include "host/data/text.h"

/* What loading needs and the dataset does not keep. */
typedef struct {
    lyre_filter filter;
    lyre_sample sample;
    lyre_bytes notices;
} loader;

typedef struct {
    const char *name;
    int label; /* in the filter's list */
} class_entry;

static bool check_settings(const lyre_data_settings *settings, const lyre_label_settings *label,
                           lyre_error *error) {
    const lyre_filter_settings *filter = &settings->filter;
    double validation = settings->validation_share, test = settings->test_share;
    if (!is_set(settings->path))
        return lyre_fail(error, "no songs were named. Set data.path, or give --data FILE");
    if (!is_set(label->column))
        return lyre_fail(error, "the task names no `column` to predict");
    if (!(validation >= 0 && test >= 0 && validation + test < 1))
        return lyre_fail(error,
                         "data.validation_share (%g) and data.test_share (%g) must add up to less "
                         "than 1, to leave songs for training",
                         validation, test);
    if (filter->max_year && filter->max_year < filter->min_year)
        return lyre_fail(error, "data.max_year is before data.min_year");
    if (filter->max_words && filter->max_words < filter->min_words)
        return lyre_fail(error, "data.max_words is less than data.min_words");
    return true;
}

static bool take_songs(lyre_dataset *dataset, lyre_sample *sample, lyre_error *error) {
    dataset->songs = lyre_allocate(sample->count, sizeof *dataset->songs, error);
    if (!dataset->songs)
        return false;
    for (; dataset->count < sample->count; dataset->count++)
        dataset->songs[dataset->count] = sample->candidates[dataset->count].song;
    sample->count = 0;
    return true;
}

static int by_name(const void *a, const void *b) {
    return strverscmp(((const class_entry *)a)->name, ((const class_entry *)b)->name);
}

/* Gives the final ids to the classes that have songs. */
static bool number_classes(lyre_dataset *dataset, loader *load, lyre_error *error) {
    const lyre_names *names = &load->filter.classes;
    class_entry entries[LYRE_MAX_CLASSES];
    int count = 0, final_ids[LYRE_MAX_CLASSES] = {0};
    for (int label = 0; label < names->count; label++) {
        if (load->sample.class_sizes[label])
            entries[count++] = (class_entry){names->shown[label], label};
        else if (!lyre_bytes_format(&load->notices, error,
                                    "The class \"%s\" has no songs, so it is left out.\n",
                                    names->shown[label]))
            return false;
    }
    if (!load->filter.classes_are_listed)
        qsort(entries, count, sizeof *entries, by_name);
    dataset->class_names = (char **)lyre_allocate(count, sizeof(char *), error);
    if (!dataset->class_names)
        return false;
    for (int id = 0; id < count; id++) {
        final_ids[entries[id].label] = id;
        dataset->class_names[dataset->classes++] = lyre_duplicate(entries[id].name, error);
        if (!dataset->class_names[id])
            return false;
    }
    for (size_t i = 0; i < dataset->count; i++)
        dataset->songs[i].label = final_ids[dataset->songs[i].label];
    return true;
}

static bool check_enough(const lyre_dataset *dataset, const loader *load, const char *path,
                         lyre_error *error) {
    if (dataset->classes >= 2)
        return true;
    if (!dataset->rows_read)
        return lyre_fail(error, "%s has a header but no songs", path);
    if (!load->filter.has_column[LYRE_COLUMN_LABEL])
        return lyre_fail(error,
                         "%s has no labels. Training needs a table with the columns \"lyrics\" and "
                         "\"%s\"",
                         path, load->filter.label.column);
    const lyre_odd_values *odd = &load->filter.odd[LYRE_COLUMN_LABEL];
    lyre_error example = {""};
    if (odd->count)
        lyre_fail(&example, ". One unused label is \"%s\"", odd->first);
    if (!dataset->classes)
        return lyre_fail(error, "%s leaves no songs to train on. %s%s", path,
                         lyre_summarize_rows(dataset).text, example.message);
    return lyre_fail(error, "%s leaves only the class \"%s\", and training needs two. %s%s", path,
                     dataset->class_names[0], lyre_summarize_rows(dataset).text, example.message);
}

static int by_row(const void *left, const void *right) {
    const lyre_example *a = left, *b = right;
    return (a->row > b->row) - (a->row < b->row);
}

static bool list_members(lyre_dataset *dataset, lyre_error *error) {
    qsort(dataset->songs, dataset->count, sizeof *dataset->songs, by_row);
    for (int split = 0; split < LYRE_SPLIT_COUNT; split++) {
        dataset->members[split] = lyre_allocate(dataset->count, sizeof(uint32_t), error);
        if (!dataset->members[split])
            return false;
    }
    for (size_t i = 0; i < dataset->count; i++) {
        lyre_split split = dataset->songs[i].split;
        dataset->members[split][dataset->sizes[split]++] = (uint32_t)i;
    }
    return true;
}

static bool note_untested_classes(const lyre_dataset *dataset, lyre_bytes *notices,
                                  lyre_error *error) {
    bool is_tested[LYRE_MAX_CLASSES] = {0};
    for (size_t i = 0; i < dataset->sizes[LYRE_TEST]; i++)
        is_tested[dataset->songs[dataset->members[LYRE_TEST][i]].label] = true;
    for (int label = 0; label < dataset->classes && dataset->sizes[LYRE_TEST]; label++)
        if (!is_tested[label])
            return lyre_bytes_format(
                notices, error, "No test song is \"%s\": the class has too few distinct songs.\n",
                dataset->class_names[label]);
    return true;
}

/* The songs are split while still in order of rank, so the order of rows has no say in it. */
static bool load_songs(lyre_dataset *dataset, loader *load, const lyre_data_settings *settings,
                       uint64_t seed, lyre_error *error) {
    load->sample.max_songs = (size_t)settings->max_songs;
    load->sample.balance = settings->balance;
    load->sample.dropped = dataset->dropped;
    return lyre_scan(settings, seed, &load->filter, &load->sample, dataset, error) &&
           lyre_filter_notices(&load->filter, &load->notices, error) &&
           lyre_sample_finish(&load->sample, load->filter.classes.shown, &load->notices, error) &&
           take_songs(dataset, &load->sample, error) && number_classes(dataset, load, error) &&
           check_enough(dataset, load, settings->path, error) &&
           lyre_split_songs(dataset, settings, seed, error) && list_members(dataset, error) &&
           note_untested_classes(dataset, &load->notices, error);
}

lyre_dataset *lyre_dataset_load(const lyre_data_settings *settings,
                                const lyre_label_settings *label, uint64_t seed,
                                lyre_error *error) {
    if (!check_settings(settings, label, error))
        return NULL;
    lyre_dataset *dataset = lyre_allocate(1, sizeof *dataset, error);
    if (!dataset)
        return NULL;
    loader load = {0};
    bool ok = lyre_filter_init(&load.filter, &settings->filter, label, error) &&
              load_songs(dataset, &load, settings, seed, error);
    dataset->notices = load.notices.data;
    lyre_filter_free(&load.filter);
    lyre_sample_free(&load.sample);
    if (ok)
        return dataset;
    lyre_dataset_free(dataset);
    return NULL;
}

void lyre_dataset_free(lyre_dataset *dataset) {
    if (!dataset)
        return;
    for (size_t i = 0; i < dataset->count; i++) {
        free((char *)dataset->songs[i].lyrics);
        free((int32_t *)dataset->songs[i].ids);
    }
    for (int label = 0; label < dataset->classes; label++)
        free(dataset->class_names[label]);
    for (int split = 0; split < LYRE_SPLIT_COUNT; split++)
        free(dataset->members[split]);
    free(dataset->songs);
    free((void *)dataset->class_names);
    free(dataset->notices);
    free(dataset);
}
