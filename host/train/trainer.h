/* The training loop: steps, validation, early stopping and checkpoints. Every rank runs it and
 * reaches the same state, but only rank 0 writes. */
#ifndef LYRE_HOST_TRAIN_TRAINER_H
#define LYRE_HOST_TRAIN_TRAINER_H

#include "host/train/inputs.h"
#include "host/train/journal.h"
#include "host/train/schedule.h"
#include "host/train/share.h"

/* Starts as {0}, and must not move; the caller sets the first group of fields and owns them. */
typedef struct {
    lyre_inputs *inputs; /* its weights become the best ones so far, and at last the final ones */
    const lyre_run *run;
    lyre_device *device;
    lyre_classify_setup classifier;
    double start_time; /* of the program, by lyre_seconds */
    const lyre_place *place;
    lyre_ranks *ranks; /* these two are NULL where there is one rank */
    lyre_group *group;

    lyre_state state; /* as of the last step whose results have arrived */
    int64_t queued;   /* steps given to the device */
    struct {
        int64_t tokens, songs;
    } pending[LYRE_READ_SLOTS];
    int64_t stop_step; /* at which the ranks have agreed to stop, or 0 */
    bool stopped;
    lyre_schedule schedule;
    lyre_journal journal;
    lyre_saver saver;
    int64_t checkpoint_step; /* the last one tried */
    double checkpoint_time;
    double clock;           /* state.train_seconds counts up to here */
    double earlier_seconds; /* that the run took before it was resumed */
    double seconds_to_first_step;
} lyre_trainer;

/* Resumes where the run has a checkpoint, and trains to the end. The model and inputs->weights then
 * hold the final weights. Like evaluation, it fails once a stop is requested of any rank, and then
 * sets `stopped` on all. */
bool lyre_trainer_train(lyre_trainer *trainer, lyre_error *error);
/* After such a stop, writes a checkpoint and waits for it. */
bool lyre_trainer_suspend(lyre_trainer *trainer, lyre_error *error);
void lyre_trainer_free(lyre_trainer *trainer);

/* Scores a split that has songs. `logits` is [songs, classes]. */
bool lyre_trainer_evaluate(lyre_trainer *trainer, lyre_split split, float *logits,
                           lyre_scores *scores, lyre_error *error);
/* Over all the run's starts. */
double lyre_trainer_total_seconds(const lyre_trainer *trainer);

#endif
