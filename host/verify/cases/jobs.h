/* Runs jobs in a child process, so that a kernel that faults or hangs costs one job and not the
 * rest. CUDA cannot be used again in a process after such a fault, nor in a child of a process
 * that has used it; OpenMP is alike. So only the jobs may open devices. */
#ifndef LYRE_HOST_VERIFY_CASES_JOBS_H
#define LYRE_HOST_VERIFY_CASES_JOBS_H

#include <stddef.h>

#include "core/error.h"

typedef enum {
    LYRE_JOBS_GO_ON,
    LYRE_JOBS_RESTART, /* the next job gets a new process */
    LYRE_JOBS_STOP
} lyre_job_end;

typedef struct {
    int count;
    unsigned seconds; /* for one job */
    void *context;    /* each child has its own copy; results belong in lyre_shared_memory */
    lyre_job_end (*run)(void *context, int job);
    /* In the child, after its last job. */
    void (*finish)(void *context);
    /* In the parent, when a job or the `finish` after it has ended the child. */
    void (*lost)(void *context, int job, const char *why);
} lyre_jobs;

bool lyre_jobs_run(const lyre_jobs *jobs, lyre_error *error);

/* Zeroed memory that children share with their parent. */
void *lyre_shared_memory(size_t bytes, lyre_error *error);
void lyre_shared_memory_free(void *memory, size_t bytes);

#endif
