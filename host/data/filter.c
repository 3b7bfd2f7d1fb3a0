#include "host/data/filter.h"

#include <inttypes.h>

#include "core/numbers.h"
#include "host/data/columns.h"
#include "host/data/output.h"
#include "host/data/shape.h"
#include "host/data/text.h"
#include "host/data/values.h"

bool lyre_filter_init(lyre_filter *filter, const lyre_data_settings *data,
                      const lyre_label_settings *label, lyre_error *error) {
    const lyre_filter_settings *settings = &data->filter;
    filter->settings = *settings;
    filter->needs_year = data->balance_years;
    filter->split_rule = lyre_split_rule_of(data->split_by);
    filter->label = *label;
    filter->label_role = lyre_label_role(label->column);
    const char *classes =
        label->has_threshold && !is_set(label->classes) ? "low, high" : label->classes;
    if (!lyre_names_parse(&filter->languages, settings->languages, error) ||
        !lyre_names_parse(&filter->excluded_tags, settings->exclude_tags, error) ||
        !lyre_names_parse(&filter->classes, classes, error))
        return false;
    filter->classes_are_listed = filter->classes.count > 0;
    if (label->has_threshold && filter->classes.count != 2)
        return lyre_fail(error, "a task with a threshold has two classes, the lower one first, but "
                                "`classes` does not list two");
    return true;
}

void lyre_filter_free(lyre_filter *filter) {
    lyre_names_free(&filter->languages);
    lyre_names_free(&filter->excluded_tags);
    lyre_names_free(&filter->classes);
}

static void note_odd_value(lyre_filter *filter, const lyre_row *row, lyre_column column) {
    lyre_odd_values *odd = &filter->odd[column];
    if (odd->count++)
        return;
    odd->first_line = row->line;
    lyre_printable(odd->first, sizeof odd->first, row->fields[column] ? row->fields[column] : "");
}

static bool read_number(lyre_filter *filter, const lyre_row *row, lyre_column column,
                        double *value) {
    const char *text = row->fields[column];
    if (!text)
        return false;
    lyre_column kind = column == LYRE_COLUMN_LABEL ? filter->label_role : column;
    bool ok = kind == LYRE_COLUMN_YEAR    ? lyre_parse_year(text, value)
              : kind == LYRE_COLUMN_VIEWS ? lyre_parse_count(text, value)
                                          : lyre_parse_number(text, value);
    if (!ok)
        note_odd_value(filter, row, column);
    return ok;
}

/* A missing number is out of no range: it costs a song only the task that predicts it. */
static bool is_out_of_range(lyre_filter *filter, const lyre_row *row, lyre_column column, int least,
                            int most) {
    double value;
    return (least || most) && read_number(filter, row, column, &value) &&
           (value < least || (most && value > most));
}

/* False for a song without a date that the sample or the split needs. */
static bool read_dates(const lyre_filter *filter, const lyre_row *row, lyre_candidate *song) {
    if (filter->needs_year) {
        const char *text = row->fields[LYRE_COLUMN_YEAR];
        double year;
        if (!text || !lyre_parse_year(text, &year))
            return false;
        song->year = (uint16_t)year;
    }
    if (filter->split_rule != LYRE_SPLIT_BY_DATE)
        return true;
    song->split_key = lyre_date_key(row->fields[LYRE_COLUMN_SPLIT]);
    return song->split_key != 0;
}

static void read_split_column(lyre_filter *filter, const lyre_row *row, lyre_candidate *song) {
    song->split_key = lyre_column_key(row->fields[LYRE_COLUMN_SPLIT]);
    if (lyre_split_of_key(song->split_key) == LYRE_SPLIT_COUNT)
        note_odd_value(filter, row, LYRE_COLUMN_SPLIT);
    else
        filter->named_splits++;
}

bool lyre_filter_has_given_split(const lyre_filter *filter) {
    return filter->named_splits > filter->odd[LYRE_COLUMN_SPLIT].count;
}

static lyre_drop_reason judge_columns(lyre_filter *filter, const lyre_row *row,
                                      lyre_candidate *song) {
    const lyre_filter_settings *settings = &filter->settings;
    const char *language = row->fields[LYRE_COLUMN_LANGUAGE], *tag = row->fields[LYRE_COLUMN_TAG];
    if (language && filter->languages.count && !lyre_names_contain(&filter->languages, language))
        return LYRE_DROP_LANGUAGE;
    if (tag && lyre_names_contain(&filter->excluded_tags, tag))
        return LYRE_DROP_TAG;
    if (is_out_of_range(filter, row, LYRE_COLUMN_YEAR, settings->min_year, settings->max_year))
        return LYRE_DROP_YEAR;
    if (is_out_of_range(filter, row, LYRE_COLUMN_VIEWS, settings->min_views, 0))
        return LYRE_DROP_VIEWS;
    if (!read_dates(filter, row, song))
        return LYRE_DROP_NO_DATE;
    return row->fields[LYRE_COLUMN_LABEL] ? LYRE_KEEP : LYRE_DROP_NO_LABEL;
}

static bool find_class(lyre_filter *filter, const lyre_row *row, lyre_drop_reason *verdict,
                       int *label, lyre_error *error) {
    const char *text = row->fields[LYRE_COLUMN_LABEL];
    lyre_name_key key;
    bool is_name = lyre_make_name_key(text, &key);
    *label = is_name ? lyre_names_find(&filter->classes, &key) : -1;
    if (*label >= 0)
        return true;
    if (lyre_is_missing(text)) {
        *verdict = LYRE_DROP_NO_LABEL;
        return true;
    }
    if (filter->classes_are_listed) {
        *verdict = LYRE_DROP_OTHER_CLASS;
        note_odd_value(filter, row, LYRE_COLUMN_LABEL);
        return true;
    }
    if (!is_name || filter->classes.count == LYRE_MAX_CLASSES)
        return lyre_fail(error,
                         "%s, line %" PRIu64 ": the column \"%s\" is over the limit of %d classes "
                         "of %d bytes. List the task's `classes`, or give it a `threshold`",
                         row->file, row->line, filter->label.column, LYRE_MAX_CLASSES,
                         LYRE_NAME_BYTES - 1);
    char shown[LYRE_NAME_BYTES];
    *label = filter->classes.count;
    return lyre_names_add(&filter->classes, lyre_printable(shown, sizeof shown, key.text), &key,
                          error);
}

static bool find_label(lyre_filter *filter, const lyre_row *row, lyre_drop_reason *verdict,
                       int *label, lyre_error *error) {
    if (!filter->label.has_threshold)
        return find_class(filter, row, verdict, label, error);
    double value;
    if (read_number(filter, row, LYRE_COLUMN_LABEL, &value))
        *label = value > filter->label.threshold;
    else
        *verdict = LYRE_DROP_NO_LABEL;
    return true;
}

bool lyre_filter_row(lyre_filter *filter, const lyre_row *row, lyre_drop_reason *verdict,
                     lyre_candidate *song, lyre_error *error) {
    for (int column = 0; column < LYRE_COLUMN_COUNT; column++)
        filter->has_column[column] |= row->fields[column] != NULL;
    int label = 0;
    *verdict = judge_columns(filter, row, song);
    if (*verdict == LYRE_KEEP && !find_label(filter, row, verdict, &label, error))
        return false;
    song->label = (uint16_t)label;
    if (*verdict == LYRE_KEEP && filter->split_rule == LYRE_SPLIT_BY_COLUMN)
        read_split_column(filter, row, song);
    return true;
}

lyre_drop_reason lyre_filter_lyrics(const lyre_filter_settings *settings, const char *text,
                                    size_t length) {
    size_t words = lyre_count_words(text, length);
    if (!words)
        return LYRE_DROP_EMPTY;
    if (!lyre_looks_like_song(text, length, words))
        return LYRE_DROP_NOT_A_SONG;
    if (words < (size_t)settings->min_words)
        return LYRE_DROP_TOO_SHORT;
    if (settings->max_words && words > (size_t)settings->max_words)
        return LYRE_DROP_TOO_LONG;
    return LYRE_KEEP;
}

static bool report_odd_values(const lyre_odd_values *odd, const char *lacking, const char *fate,
                              lyre_bytes *notices, lyre_error *error) {
    return !odd->count || lyre_bytes_format(notices, error,
                                            "Rows with no %s are %s: %" PRIu64
                                            ", the first on line %" PRIu64 " (\"%s\").\n",
                                            lacking, fate, odd->count, odd->first_line, odd->first);
}

static bool check_needed_columns(const lyre_filter *filter, lyre_error *error) {
    if (filter->needs_year && filter->has_column[LYRE_COLUMN_LYRICS] &&
        !filter->has_column[LYRE_COLUMN_YEAR])
        return lyre_fail(error,
                         "data.balance_years needs a \"year\" column, and the data has none");
    const lyre_odd_values *odd = &filter->odd[LYRE_COLUMN_SPLIT];
    return !odd->count || !lyre_filter_has_given_split(filter) ||
           lyre_fail(error,
                     "the column in data.split_by names splits, but line %" PRIu64
                     " has \"%s\" (rows like it: %" PRIu64 "). Write train, validation or test",
                     odd->first_line, odd->first, odd->count);
}

bool lyre_filter_finish(const lyre_filter *filter, lyre_bytes *notices, lyre_error *error) {
    if (!check_needed_columns(filter, error))
        return false;
    const lyre_filter_settings *settings = &filter->settings;
    const struct {
        lyre_column column;
        bool is_on;
        const char *name, *lacking;
    } filters[] = {
        {LYRE_COLUMN_LANGUAGE, filter->languages.count > 0, "language", ""},
        {LYRE_COLUMN_TAG, filter->excluded_tags.count > 0, "tag", ""},
        {LYRE_COLUMN_YEAR, settings->min_year || settings->max_year, "year", "readable year"},
        {LYRE_COLUMN_VIEWS, settings->min_views > 0, "views", "readable views"},
    };
    for (size_t i = 0; i < LYRE_COUNT(filters); i++) {
        if (filters[i].is_on && !filter->has_column[filters[i].column] &&
            !lyre_bytes_format(notices, error,
                               "The data has no \"%s\" column, so that filter is skipped.\n",
                               filters[i].name))
            return false;
        if (!report_odd_values(&filter->odd[filters[i].column], filters[i].lacking,
                               "let past that filter", notices, error))
            return false;
    }
    return report_odd_values(&filter->odd[LYRE_COLUMN_LABEL],
                             filter->label.has_threshold ? "number for a label" : "listed class",
                             "dropped", notices, error);
}
