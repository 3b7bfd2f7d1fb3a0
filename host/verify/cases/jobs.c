#include "host/verify/cases/jobs.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    int job;
    lyre_job_end end;
} progress;

void *lyre_shared_memory(size_t bytes, lyre_error *error) {
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory != MAP_FAILED)
        return memory;
    lyre_fail_errno(error, "cannot get memory to share with a child process");
    return NULL;
}

void lyre_shared_memory_free(void *memory, size_t bytes) {
    if (memory)
        munmap(memory, bytes);
}

static _Noreturn void work(const lyre_jobs *jobs, int first, progress *shared) {
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* leave no orphan holding the card */
    for (int job = first; job < jobs->count && shared->end == LYRE_JOBS_GO_ON; job++) {
        shared->job = job;
        alarm(jobs->seconds);
        shared->end = jobs->run(jobs->context, job);
        fflush(NULL);
    }
    alarm(jobs->seconds);
    jobs->finish(jobs->context);
    exit(EXIT_SUCCESS);
}

static void report_loss(const lyre_jobs *jobs, int job, int status) {
    lyre_error why;
    if (WIFEXITED(status))
        lyre_fail(&why, "its process exited with status %d", WEXITSTATUS(status));
    else if (WTERMSIG(status) == SIGALRM)
        lyre_fail(&why, "it did not end within %u seconds", jobs->seconds);
    else
        lyre_fail(&why, "its process died: %s", strsignal(WTERMSIG(status)));
    jobs->lost(jobs->context, job, why.message);
}

bool lyre_jobs_run(const lyre_jobs *jobs, lyre_error *error) {
    progress *shared = lyre_shared_memory(sizeof *shared, error);
    bool ok = shared != NULL;
    for (int next = 0; ok && next < jobs->count && shared->end != LYRE_JOBS_STOP;
         next = shared->job + 1) {
        *shared = (progress){next, LYRE_JOBS_GO_ON};
        fflush(NULL);
        pid_t child = fork();
        if (child == 0)
            work(jobs, next, shared);
        int status = 0;
        if (child < 0 || waitpid(child, &status, 0) < 0)
            ok = lyre_fail_errno(error, "cannot run a child process");
        else if (status != 0)
            report_loss(jobs, shared->job, status);
    }
    lyre_shared_memory_free(shared, sizeof *shared);
    return ok;
}
