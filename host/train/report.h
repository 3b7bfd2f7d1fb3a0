/* The end of a run: its model, predictions.csv, report.json and report.html. */
#ifndef LYRE_HOST_TRAIN_REPORT_H
#define LYRE_HOST_TRAIN_REPORT_H

#include "host/train/trainer.h"

/* After lyre_trainer_train: scores the held-out songs, saves the model, and finishes the run.
 * Ranks other than 0 only help to score. */
bool lyre_report_write(lyre_trainer *trainer, lyre_error *error);
/* Prints a finished run's result. The last line is "Model: PATH". */
bool lyre_report_print(const lyre_run *run, FILE *out, lyre_error *error);
/* Draws a finished run's report.html where it is missing. A failure is only a warning. */
void lyre_report_draw(const lyre_run *run);

#endif
