/* The two reports. Each is drawn from JSON alone, and leaves out what that lacks. */
#ifndef LYRE_HOST_REPORT_PAGES_H
#define LYRE_HOST_REPORT_PAGES_H

#include <jansson.h>
#include <stdio.h>

/* From lyre_summarize's JSON. The caller checks `out` for errors, here and below. */
void lyre_write_stats_page(FILE *out, const json_t *stats);
/* From a run's report.json and its open metrics.jsonl, which may be NULL. */
void lyre_write_run_page(FILE *out, const json_t *report, FILE *metrics);

#endif
