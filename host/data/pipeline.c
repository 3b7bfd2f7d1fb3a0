/* Threads sleep while they wait, as OpenMP's own barriers would spin on cores that others need. */
#include "host/data/pipeline.h"

#include <omp.h>
#include <pthread.h>

#include "core/memory.h"

enum { MOST_THREADS = 16 }; /* more only wait for the parser or the disk */
static const uint64_t NO_FAILURE = UINT64_MAX;

typedef struct {
    const lyre_pipeline *pipeline;
    void *shared;
    pthread_mutex_t taking; /* guards the next two */
    uint64_t taken;
    bool ended;
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    uint64_t turns[LYRE_MAX_STAGES], first_failure; /* blocks, by their number */
    lyre_error *error;
} progress;

static void fail(progress *run, uint64_t number, const lyre_error *error) {
    pthread_mutex_lock(&run->lock);
    if (number < run->first_failure) {
        run->first_failure = number;
        *run->error = *error;
    }
    pthread_cond_broadcast(&run->changed);
    pthread_mutex_unlock(&run->lock);
}

/* False where an earlier block has failed. */
static bool await_turn(progress *run, int stage, uint64_t number) {
    pthread_mutex_lock(&run->lock);
    while (run->pipeline->stages[stage].in_order && run->turns[stage] != number &&
           number < run->first_failure)
        pthread_cond_wait(&run->changed, &run->lock);
    bool goes_on = number < run->first_failure;
    pthread_mutex_unlock(&run->lock);
    return goes_on;
}

static void pass_turn(progress *run, int stage) {
    pthread_mutex_lock(&run->lock);
    run->turns[stage]++;
    pthread_cond_broadcast(&run->changed);
    pthread_mutex_unlock(&run->lock);
}

static bool carry_block(progress *run, void *block) {
    lyre_error error;
    pthread_mutex_lock(&run->taking);
    uint64_t number = run->taken++;
    lyre_read_result result =
        run->ended ? LYRE_READ_END : run->pipeline->take(run->shared, block, &error);
    run->ended = result != LYRE_READ_ROW;
    pthread_mutex_unlock(&run->taking);
    if (result == LYRE_READ_END)
        return false;

    bool ok = result == LYRE_READ_ROW;
    const lyre_stage *stages = run->pipeline->stages;
    for (int stage = 0; ok && stage < LYRE_MAX_STAGES && stages[stage].run; stage++) {
        if (!await_turn(run, stage, number))
            return false;
        ok = stages[stage].run(run->shared, block, &error);
        if (ok)
            pass_turn(run, stage);
    }
    if (!ok)
        fail(run, number, &error);
    return ok;
}

static void carry_blocks(progress *run) {
    lyre_error error;
    void *block = lyre_allocate(1, run->pipeline->block_bytes, &error);
    if (!block) {
        fail(run, 0, &error);
        return;
    }
    while (carry_block(run, block))
        continue;
    if (run->pipeline->release)
        run->pipeline->release(block);
    free(block);
}

static int thread_count(void) {
    return omp_get_max_threads() < MOST_THREADS ? omp_get_max_threads() : MOST_THREADS;
}

bool lyre_pipeline_run(const lyre_pipeline *pipeline, void *shared, lyre_error *error) {
    progress run = {.pipeline = pipeline,
                    .shared = shared,
                    .taking = PTHREAD_MUTEX_INITIALIZER,
                    .lock = PTHREAD_MUTEX_INITIALIZER,
                    .changed = PTHREAD_COND_INITIALIZER,
                    .first_failure = NO_FAILURE,
                    .error = error};
#pragma omp parallel num_threads(thread_count())
    carry_blocks(&run);
    return run.first_failure == NO_FAILURE;
}
