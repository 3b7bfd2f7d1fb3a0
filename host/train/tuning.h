/* Keeps the choices that a back end made by timing: in the user's cache, so that the next run
 * starts at once, and with the run, so that a resume repeats its bits. Losing them costs no
 * results, so neither function fails. Timings taken beside NCCL's kernels have a cache of their
 * own, one for each number of ranks. */
#ifndef LYRE_HOST_TRAIN_TUNING_H
#define LYRE_HOST_TRAIN_TUNING_H

#include "core/backend.h"

void lyre_tuning_load(lyre_device *device, int ranks, const char *run_folder);
void lyre_tuning_save(lyre_device *device, int ranks, const char *run_folder);

#endif
