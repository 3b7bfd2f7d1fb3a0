/* Jobs in child processes: one that dies or hangs costs only itself. */
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "host/verify/cases/jobs.h"
#include "tests/support/support.h"

enum { FINE, KILLED, EXITS, HANGS, RESTARTS, AFTER_RESTART, STOPS, NEVER_RUNS, JOB_COUNT };

typedef struct {
    pid_t process[JOB_COUNT];
    lyre_error loss[JOB_COUNT];
    int finishes;
} diary;

static lyre_job_end run(void *context, int job) {
    ((diary *)context)->process[job] = getpid();
    if (job == KILLED)
        raise(SIGKILL);
    if (job == EXITS)
        _exit(70);
    if (job == HANGS)
        pause();
    return job == RESTARTS ? LYRE_JOBS_RESTART : job == STOPS ? LYRE_JOBS_STOP : LYRE_JOBS_GO_ON;
}

static void finish(void *context) {
    ((diary *)context)->finishes++;
}

static void lost(void *context, int job, const char *why) {
    lyre_fail(&((diary *)context)->loss[job], "%s", why);
}

static void a_lost_job_is_reported_and_the_rest_run(void **state) {
    (void)state;
    lyre_error error;
    diary *seen = lyre_shared_memory(sizeof *seen, &error);
    assert_ok(seen, error);
    assert_ok(lyre_jobs_run(&(lyre_jobs){JOB_COUNT, 3, seen, run, finish, lost}, &error), error);

    for (int job = 0; job < JOB_COUNT; job++) {
        assert_int_equal(seen->process[job] != 0, job != NEVER_RUNS);
        assert_int_equal(seen->loss[job].message[0] != 0, job >= KILLED && job <= HANGS);
    }
    assert_non_null(strstr(seen->loss[KILLED].message, "died"));
    assert_non_null(strstr(seen->loss[EXITS].message, "status 70"));
    assert_non_null(strstr(seen->loss[HANGS].message, "within 3 seconds"));
    assert_int_not_equal(seen->process[RESTARTS], seen->process[AFTER_RESTART]);
    assert_int_equal(seen->process[AFTER_RESTART], seen->process[STOPS]);
    assert_int_equal(seen->finishes, 2);
    lyre_shared_memory_free(seen, sizeof *seen);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_lost_job_is_reported_and_the_rest_run)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
