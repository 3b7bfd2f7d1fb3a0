/* Times every choice among the CUDA kernels, each on what it bears on. */
#include <stdio.h>

#include "core/numbers.h"
#include "host/bench/report.h"
#include "host/bench/session.h"
#include "host/verify/cases/jobs.h"

static const char whole_step[] = "training step";

typedef struct {
    const char *subject; /* the start of the kernels' names, or whole_step */
    const char *variants;
    bool untuned;
} trial;

#define FORWARD_ATTENTION(kernel)                                                                  \
    {"attention forward", .variants = "attention=" kernel ",forward_rows=64"}, {                   \
        "attention forward", .variants = "attention=" kernel ",forward_rows=128"                   \
    }
#define BACKWARD_ATTENTION(kernel, query_rows)                                                     \
    {"attention backward",                                                                         \
     .variants = "attention=" kernel ",query_rows=" query_rows ",key_rows=64"},                    \
    {                                                                                              \
        "attention backward",                                                                      \
            .variants = "attention=" kernel ",query_rows=" query_rows ",key_rows=128"              \
    }

/* Without a fallback, a time is cuDNN's own and a refusal shows its reason. */
#define CUDNN(kernel) .variants = "attention=" kernel ",fallback=off"

static const trial trials[] = {
    {whole_step, .variants = ""},
    FORWARD_ATTENTION("mma"),
    FORWARD_ATTENTION("wgmma"),
    {"attention forward", CUDNN("cudnn")},
    BACKWARD_ATTENTION("mma", "64"),
    BACKWARD_ATTENTION("mma", "128"),
    BACKWARD_ATTENTION("wgmma", "64"),
    BACKWARD_ATTENTION("wgmma", "128"),
    {"attention backward", CUDNN("cudnn")},
    {"attention backward", CUDNN("cudnn_atomic")},
    {"gelu_layer forward", .variants = "gelu_forward=separate"},
    {"gelu_layer forward", .variants = "gelu_forward=fused"},
    {"gelu_layer forward", .variants = "gelu_forward=fused_pair"},
    {"gelu_layer backward", .variants = "gelu_backward=separate"},
    {"gelu_layer backward", .variants = "gelu_backward=fused"},
    {"gelu_layer backward", .variants = "gelu_backward=fused_pair"},
    {whole_step, .variants = "gelu_forward=separate,gelu_backward=separate"},
    {whole_step, .variants = "gelu_forward=fused_pair,gelu_backward=fused_pair"},
    {whole_step, CUDNN("cudnn")},
    {whole_step, CUDNN("cudnn_atomic")},
    {whole_step, .variants = "graphs=off"},
    {whole_step, .variants = "side_stream=off"},
    {whole_step, .variants = "tune=off", .untuned = true},
    {whole_step, .variants = "tune=on"},
};

enum { TRIAL_COUNT = LYRE_COUNT(trials), SECONDS_A_JOB = 40 };
static const double step_seconds = 0.5; /* enough to rank variants; too short for a headline */

typedef struct {
    lyre_kernel_table table;
    lyre_error error; /* empty unless it failed, or the card lacks the variant */
    bool failed;
} outcome;

/* Job 0 identifies the device. Each later one is a trial at one batch size. */
typedef struct {
    lyre_device device; /* a copy, to be described */
    outcome outcomes[1 + TRIAL_COUNT * LYRE_BENCH_MAX_BATCH_SIZES];
} shared_results;

typedef struct {
    lyre_bench_session session;
    lyre_workload workloads[LYRE_BENCH_MAX_BATCH_SIZES];
    shared_results *shared;
} sweep;

static const trial *trial_of(int job) {
    return &trials[(job - 1) % TRIAL_COUNT];
}

static const lyre_workload *workload_of(const sweep *s, int job) {
    return &s->workloads[(job - 1) / TRIAL_COUNT];
}

static bool is_chosen(const char *subject, const char *only) {
    return strncmp(subject, only, strlen(only)) == 0;
}

static bool run_trial(sweep *s, lyre_device *device, int job, outcome *result) {
    const char *subject = trial_of(job)->subject;
    if (subject != whole_step)
        return lyre_time_kernels(device, workload_of(s, job), subject, &result->table,
                                 &result->error);
    lyre_kernel_time *row = result->table.kernels;
    snprintf(row->name, sizeof row->name, "%s", subject);
    result->table.count = lyre_time_steps(device, workload_of(s, job), s->session.weights, true,
                                          step_seconds, &row->timing.seconds, &result->error);
    return result->table.count > 0;
}

static lyre_job_end identify_device(sweep *s) {
    outcome *result = &s->shared->outcomes[0];
    lyre_device *device = lyre_session_open(&s->session, "", false, &result->error);
    result->failed = !device;
    if (!device)
        return LYRE_JOBS_STOP;
    s->shared->device = *device;
    lyre_session_close(&s->session, device, false);
    return LYRE_JOBS_GO_ON;
}

static lyre_job_end run_job(void *context, int job) {
    sweep *s = context;
    if (job == 0)
        return identify_device(s);
    const trial *t = trial_of(job);
    outcome *result = &s->shared->outcomes[job];
    if (!is_chosen(t->subject, s->session.options->only))
        return LYRE_JOBS_GO_ON;
    lyre_device *device = lyre_session_open(&s->session, t->variants, !t->untuned, &result->error);
    if (!device)
        return LYRE_JOBS_GO_ON;
    result->failed = !run_trial(s, device, job, result);
    lyre_session_close(&s->session, device, !t->untuned);
    return result->failed ? LYRE_JOBS_RESTART : LYRE_JOBS_GO_ON;
}

static void free_sweep(void *context) {
    sweep *s = context;
    lyre_session_free(&s->session);
    for (size_t i = 0; i < LYRE_COUNT(s->workloads); i++)
        lyre_workload_free(&s->workloads[i]);
}

static void job_lost(void *context, int job, const char *why) {
    outcome *result = &((sweep *)context)->shared->outcomes[job];
    result->failed = !lyre_fail(&result->error, "%s", why);
}

static bool report_outcome(const sweep *s, int job, json_t *report, lyre_error *error) {
    const trial *t = trial_of(job);
    const outcome *result = &s->shared->outcomes[job];
    const char *variants = *t->variants ? t->variants : "as given";
    int batch_size = workload_of(s, job)->batch_size;
    for (int i = 0; i < result->table.count; i++) {
        const char *name = result->table.kernels[i].name;
        lyre_timing timing = result->table.kernels[i].timing;
        printf("%5d %-23s %-48s %9.1f", batch_size, name, variants, 1e6 * timing.seconds);
        if (timing.flops > 0)
            printf(" %7.3g", timing.flops / timing.seconds / 1e12);
        printf("\n");
        json_t *row = json_pack("{si ss ss sf}", "batch_size", batch_size, "name", name, "variants",
                                t->variants, "seconds", timing.seconds);
        if (!lyre_report_append(report, "sweep", row, error))
            return false;
    }
    if (!result->error.message[0])
        return true;
    printf("%5d %-23s %-48s %s: %s\n", batch_size, t->subject, variants,
           result->failed ? "FAILED" : "left out", result->error.message);
    json_t *row = json_pack("{si ss ss ss}", "batch_size", batch_size, "name", t->subject,
                            "variants", t->variants, "error", result->error.message);
    return lyre_report_append(report, "sweep", row, error);
}

static bool report_sweep(const sweep *s, int job_count, json_t *report, lyre_error *error) {
    const outcome *outcomes = s->shared->outcomes;
    if (outcomes[0].failed)
        return lyre_fail(error, "%s", outcomes[0].error.message);
    if (!lyre_report_device(report, &s->shared->device, s->session.options, error))
        return false;
    printf("\n%5s %-23s %-48s %9s %7s\n", "batch", "what", "variants", "us", "TFLOP/s");
    int failures = 0;
    for (int job = 1; job < job_count; job++) {
        failures += outcomes[job].failed;
        if (!report_outcome(s, job, report, error))
            return false;
    }
    return failures == 0 || lyre_fail(error, "%d of the trials failed", failures);
}

static bool check_options(const lyre_bench_options *options, lyre_error *error) {
    if (options->device == LYRE_DEVICE_CPU)
        return lyre_fail(error, "--sweep compares GPU kernels; leave out --device cpu");
    for (size_t i = 0; i < TRIAL_COUNT; i++)
        if (is_chosen(trials[i].subject, options->only))
            return true;
    return lyre_fail(error,
                     "nothing in the sweep starts with '%s'; leave out --only to list it all",
                     options->only);
}

bool lyre_bench_sweep(const lyre_bench_options *options, json_t *report, lyre_error *error) {
    if (!check_options(options, error))
        return false;
    lyre_bench_options on_gpu = *options;
    on_gpu.device = LYRE_DEVICE_CUDA;
    sweep s = {.session = {.options = &on_gpu},
               .shared = lyre_shared_memory(sizeof *s.shared, error)};
    bool ok = s.shared && (!is_chosen(whole_step, options->only) ||
                           lyre_session_load_weights(&s.session, error));
    const int *sizes = NULL;
    int size_count = lyre_bench_batch_sizes(options, true, &sizes);
    for (int i = 0; ok && i < size_count; i++)
        ok = lyre_workload_make(&s.workloads[i], options, sizes[i], error);

    lyre_jobs jobs = {
        1 + TRIAL_COUNT * size_count, SECONDS_A_JOB, &s, run_job, free_sweep, job_lost};
    ok = ok && lyre_jobs_run(&jobs, error) && report_sweep(&s, jobs.count, report, error);
    lyre_shared_memory_free(s.shared, sizeof *s.shared);
    free_sweep(&s);
    return ok;
}
