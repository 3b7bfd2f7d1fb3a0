#include <stdlib.h>

#include "core/numbers.h"
#include "host/data/output.h"
#include "host/report/charts.h"
#include "host/report/pages.h"

enum { LOSS, VALIDATION_LOSS, ACCURACY, MACRO_F1, LEARNING_RATE, CURVES };

static const struct {
    const char *key, *name;
} curve_sources[CURVES] = {
    {"loss", "training"},
    {"validation_loss", "validation"},
    {"validation_accuracy", "accuracy"},
    {"validation_macro_f1", "macro F1"},
    {"learning_rate", "learning rate"},
};

/* A line that is not JSON, or a skipped step's null, only leaves its points out. */
static void read_curves(FILE *metrics, double steps, lyre_series *curves) {
    for (int c = 0; c < CURVES; c++)
        curves[c] = (lyre_series){curve_sources[c].name, .span = lyre_series_span(steps)};
    char *line = NULL;
    for (size_t capacity = 0; metrics && getline(&line, &capacity, metrics) >= 0;) {
        json_t *record = json_loads(line, 0, NULL);
        for (int c = 0; c < CURVES; c++) {
            const json_t *value = json_object_get(record, curve_sources[c].key);
            if (json_is_number(value))
                lyre_series_add(&curves[c], (lyre_point){lyre_number_at(record, "step"),
                                                         json_number_value(value), 1});
        }
        json_decref(record);
    }
    free(line);
}

static void write_training(FILE *out, const json_t *report, FILE *metrics) {
    double steps = lyre_number_at(report, "steps"), best = lyre_number_at(report, "best_step");
    lyre_series curves[CURVES];
    read_curves(metrics, steps, curves);
    if (curves[LOSS].count == 0)
        return;
    char text[160];
    snprintf(text, sizeof text, "Validation was best at step %s.",
             lyre_show_number(best, LYRE_AS_COUNT).text);
    lyre_html_section(out, "Training", best > 0 ? text : NULL);
    lyre_axis step = {"Step", LYRE_AS_SHORT, .low = 0, .high = steps, .whole = true};
    lyre_chart chart = {"Loss", "Training loss is that of single batches, so it jumps.", step,
                        .y = {"Cross-entropy", .style = LYRE_AS_PLAIN}};
    lyre_chart_lines(out, &chart, curves + LOSS, 2);
    lyre_html_next_row(out);
    chart = (lyre_chart){"Validation scores", NULL, step,
                         .y = {"Score", LYRE_AS_PLAIN, .low = 0, .high = 1}};
    lyre_chart_lines(out, &chart, curves + ACCURACY, 2);
    chart = (lyre_chart){"Learning rate", NULL, step,
                         .y = {"Rate", LYRE_AS_PLAIN, .low = 0, .high = 1e-12}};
    lyre_chart_lines(out, &chart, curves + LEARNING_RATE, 1);
    lyre_html_end_section(out);
}

static void draw_confusion(FILE *out, const json_t *scores) {
    const json_t *classes = json_object_get(scores, "classes");
    const json_t *confusion = json_object_get(scores, "confusion");
    size_t side = json_array_size(classes);
    const char *labels[LYRE_MAX_MATRIX_SIDE];
    double counts[LYRE_MAX_MATRIX_SIDE * LYRE_MAX_MATRIX_SIDE];
    if (side > LYRE_MAX_MATRIX_SIDE) {
        lyre_html_element(out, "p", "notice wide",
                          "The confusion matrix is too large to draw; report.json has it.");
        return;
    }
    for (size_t row = 0; row < side; row++) {
        labels[row] = lyre_text_at(json_array_get(classes, row), "label");
        for (size_t column = 0; column < side; column++)
            counts[row * side + column] =
                json_number_value(json_array_get(json_array_get(confusion, row), column));
    }
    lyre_chart chart = {"Confusion matrix", "Songs, shaded by their share of the true class.",
                        .x.label = "Predicted class", .y.label = "True class", .wide = side > 7};
    lyre_chart_matrix(out, &chart, labels, counts, side);
}

static void write_class_table(FILE *out, const json_t *classes, bool wide) {
    static const char *const scores[] = {"precision", "recall", "f1"};
    fprintf(out,
            "<figure%s>\n<h3>Scores by class</h3>\n<table>\n<tr><th>Class</th><th>Precision</th>"
            "<th>Recall</th><th>F1</th><th>Songs</th></tr>\n",
            wide ? " class=\"wide\"" : "");
    for (size_t c = 0; c < json_array_size(classes); c++) {
        const json_t *entry = json_array_get(classes, c);
        fputs("<tr>", out);
        lyre_html_element(out, "td", NULL, lyre_text_at(entry, "label"));
        for (size_t i = 0; i < LYRE_COUNT(scores); i++)
            lyre_html_element(
                out, "td", NULL,
                lyre_show_number(lyre_number_at(entry, scores[i]), LYRE_AS_SCORE).text);
        lyre_html_element(out, "td", NULL,
                          lyre_show_number(lyre_number_at(entry, "songs"), LYRE_AS_COUNT).text);
        fputs("</tr>\n", out);
    }
    fputs("</table>\n</figure>\n", out);
}

static void write_scores(FILE *out, const char *title, const json_t *scores) {
    if (!json_is_object(scores))
        return;
    const json_t *classes = json_object_get(scores, "classes");
    char text[256];
    snprintf(text, sizeof text, "Songs: %s. Accuracy %s, macro F1 %.3f, loss %.4g.",
             lyre_show_number(lyre_number_at(scores, "songs"), LYRE_AS_COUNT).text,
             lyre_show_number(lyre_number_at(scores, "accuracy"), LYRE_AS_PERCENT).text,
             lyre_number_at(scores, "macro_f1"), lyre_number_at(scores, "loss"));
    lyre_html_section(out, title, text);
    draw_confusion(out, scores);
    write_class_table(out, classes, json_array_size(classes) > 7);
    lyre_html_end_section(out);
}

static void write_heading(FILE *out, const json_t *report) {
    const json_t *test = json_object_get(report, "test");
    bool has_test = json_is_object(test);
    const json_t *scores = has_test ? test : json_object_get(report, "validation");
    char text[512], device[128], precision[16];
    snprintf(text, sizeof text, "Trained on %s in %s; %.1f seconds in all.",
             lyre_printable(device, sizeof device, lyre_text_at(report, "device")),
             lyre_printable(precision, sizeof precision, lyre_text_at(report, "precision")),
             lyre_number_at(report, "total_seconds"));
    lyre_html_begin(out, "Lyre · Training report", lyre_text_at(report, "task"), text);
    const lyre_figure figures[] = {
        {has_test ? "Test accuracy" : "Validation accuracy", json_object_get(scores, "accuracy"),
         LYRE_AS_PERCENT},
        {"Macro F1", json_object_get(scores, "macro_f1"), LYRE_AS_SCORE},
        {"Loss", json_object_get(scores, "loss"), LYRE_AS_SCORE},
        {"Training songs", json_object_get(json_object_get(report, "data"), "train"),
         LYRE_AS_COUNT},
        {"Steps", json_object_get(report, "steps"), LYRE_AS_COUNT},
        {"Tokens a second", json_object_get(report, "tokens_per_second"), LYRE_AS_SHORT},
    };
    lyre_html_figures(out, figures, LYRE_COUNT(figures));
}

void lyre_write_run_page(FILE *out, const json_t *report, FILE *metrics) {
    write_heading(out, report);
    write_scores(out, "Test songs", json_object_get(report, "test"));
    write_training(out, report, metrics);
    write_scores(out, "Validation songs", json_object_get(report, "validation"));
    lyre_html_end(out);
}
