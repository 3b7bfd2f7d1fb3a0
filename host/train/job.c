#include "host/train/job.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "host/train/opener.h"
#include "host/train/progress.h"
#include "host/train/report.h"
#include "host/train/stop.h"
#include "host/verify/self_check.h"

typedef struct {
    const lyre_job_request *request;
    lyre_opener opener;
    lyre_inputs inputs;
    lyre_run run;
    lyre_model_options options;
    lyre_trainer trainer;
} job;

static bool is_bundled_sample(const char *path) {
    static const char sample[] = "/examples/songs.csv";
    size_t length = strlen(path);
    return length >= strlen(sample) && strcmp(path + length - strlen(sample), sample) == 0;
}

static bool load(job *j, lyre_error *error) {
    const lyre_config *config = j->request->config;
    const lyre_train_settings *train = &config->train;
    lyre_device_options options = {train->precision,
                                   .variants = *train->kernels ? train->kernels : NULL};
    if (!lyre_opener_start(&j->opener, j->request->device, options, error) ||
        !lyre_inputs_open_model(&j->inputs, config, error) || !lyre_opener_check(&j->opener, error))
        return false;
    if (is_bundled_sample(config->data.path))
        lyre_note("This is the small bundled sample of model-written songs, so its scores mean "
                  "little.\nFor real songs, add --data song_lyrics.csv.");
    lyre_note("Reading %s", config->data.path);
    if (!lyre_inputs_load(&j->inputs, error))
        return false;
    lyre_dataset_describe(j->inputs.dataset, stderr);
    return true;
}

static bool is_same_folder(const char *a, const char *b) {
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static bool choose_folder(job *j, lyre_error *error) {
    const lyre_job_request *request = j->request;
    lyre_run *run = &j->run;
    run->identity = j->inputs.identity;
    run->overwrite = request->overwrite;
    lyre_path model;
    if (!(request->out ? lyre_path_format(&run->folder, error, "%s", request->out)
                       : lyre_run_name_folder(run, request->config_path, error)) ||
        !lyre_path_join(&model, run->folder.text, LYRE_MODEL_FOLDER, error))
        return false;
    if (is_same_folder(model.text, j->inputs.files.folder.text))
        return lyre_fail(error,
                         "the run would replace the model that it starts from, %s; choose "
                         "another --out",
                         model.text);
    return lyre_run_inspect(run, error);
}

/* Passes are no larger than the plan's largest batch, which is well under batch size x max_tokens.
 */
static bool size_model(job *j, lyre_error *error) {
    lyre_inputs *inputs = &j->inputs;
    const lyre_train_settings *train = &inputs->config->train;
    j->trainer.device = lyre_opener_finish(&j->opener, error);
    if (!j->trainer.device)
        return false;
    j->options = (lyre_model_options){
        .training = true,
        .optimizer = {(float)train->adam_beta1, (float)train->adam_beta2,
                      (float)train->adam_epsilon, (float)train->weight_decay,
                      (float)train->max_grad_norm},
        .decay_all = train->decay_all,
    };
    int64_t tokens = lyre_plan_largest_batch(&inputs->plan);
    int cap = train->micro_batch_tokens ? train->micro_batch_tokens : j->run.micro_batch_tokens;
    return lyre_fit_limits(j->trainer.device, &inputs->architecture,
                           cap > 0 && cap < tokens ? cap : tokens, inputs->plan.batch_size,
                           inputs->dataset->max_length, &j->options, error);
}

static void describe_plan(const job *j, FILE *out) {
    static const char *const statuses[] = {[LYRE_RUN_NEW] = "new",
                                           [LYRE_RUN_REPLACING] = "replacing the run that is there",
                                           [LYRE_RUN_STARTED] = "started before",
                                           [LYRE_RUN_FINISHED] = "finished"};
    const lyre_inputs *inputs = &j->inputs;
    lyre_device *device = j->trainer.device;
    fprintf(out, "Starting from %s: %.1f million parameters, %s\n", inputs->config->model.name,
            (double)inputs->parameters / 1e6,
            inputs->files.checkpoint->has_head ? "with its own head" : "with a new, seeded head");
    fprintf(out, "Device: %s, %s; %.2f GB for passes of up to %d tokens\n", device->name,
            lyre_precision_name(device),
            (double)lyre_model_bytes(device, &inputs->architecture, &j->options) / 1e9,
            j->options.limits.tokens);
    fprintf(out, "Plan: %" PRId64 " steps of %d songs, %" PRId64 " steps an epoch\n",
            inputs->plan.steps, inputs->plan.batch_size, inputs->plan.steps_per_epoch);
    fprintf(out, "Run: %s (%s)\n", j->run.folder.text, statuses[j->run.status]);
}

static bool create_model(job *j, lyre_error *error) {
    lyre_device *device = j->trainer.device;
    const lyre_architecture *architecture = &j->inputs.architecture;
    if (device->is_gpu && !lyre_self_check_cached(device, error))
        return false;
    lyre_model *model =
        lyre_model_create(device, architecture, j->inputs.weights, &j->options, error);
    j->trainer.classifier = (lyre_classify_setup){model, j->options.limits, architecture->classes};
    return model || lyre_fail(error,
                              "%s; where other programs share the memory, set "
                              "train.micro_batch_tokens under %d",
                              error->message, j->options.limits.tokens);
}

/* Room for the model and, unless the run may have them already, two checkpoints. */
static size_t disk_bytes(const job *j) {
    size_t model = j->inputs.parameters * sizeof(float);
    return j->run.status == LYRE_RUN_STARTED
               ? model
               : model + 2 * lyre_checkpoint_bytes(j->inputs.parameters);
}

static lyre_job_result train(job *j, lyre_error *error) {
    lyre_trainer *trainer = &j->trainer;
    describe_plan(j, stderr);
    if (!create_model(j, error))
        return LYRE_JOB_FAILED;
    lyre_stop_on_signals();
    if (!lyre_run_begin(&j->run, disk_bytes(j), j->options.limits.tokens, error) ||
        !lyre_inputs_record(&j->inputs, &j->run, error))
        return LYRE_JOB_FAILED;
    trainer->inputs = &j->inputs;
    trainer->run = &j->run;
    trainer->start_time = j->request->start_time;
    if (lyre_trainer_train(trainer, error) && lyre_report_write(trainer, error))
        return LYRE_JOB_DONE;
    if (!lyre_stop_requested() || !lyre_trainer_suspend(trainer, error))
        return LYRE_JOB_FAILED;
    lyre_fail(error,
              "stopped after step %" PRId64 " of %" PRId64 "; the same command%s resumes the run",
              trainer->state.step, j->inputs.plan.steps,
              j->request->overwrite ? ", without --overwrite," : "");
    return LYRE_JOB_STOPPED;
}

static lyre_job_result run_job(job *j, lyre_error *error) {
    if (!load(j, error) || !choose_folder(j, error))
        return LYRE_JOB_FAILED;
    if (j->request->dry_run) {
        if (!size_model(j, error))
            return LYRE_JOB_FAILED;
        describe_plan(j, stdout);
        return LYRE_JOB_DONE;
    }
    if (j->run.status != LYRE_RUN_FINISHED &&
        !(size_model(j, error) && lyre_run_lock(&j->run, error)))
        return LYRE_JOB_FAILED;
    lyre_job_result result = LYRE_JOB_DONE;
    if (j->run.status == LYRE_RUN_FINISHED)
        lyre_note("The run in %s is finished; --overwrite trains it again.", j->run.folder.text);
    else
        result = train(j, error);
    if (result != LYRE_JOB_DONE)
        return result;
    return lyre_report_print(&j->run, stdout, error) ? LYRE_JOB_DONE : LYRE_JOB_FAILED;
}

lyre_job_result lyre_job_run(const lyre_job_request *request, lyre_error *error) {
    job j = {.request = request};
    lyre_job_result result = run_job(&j, error);
    lyre_progress_clear();
    lyre_trainer_free(&j.trainer);
    lyre_model_free(j.trainer.classifier.model);
    lyre_run_close(&j.run);
    lyre_inputs_free(&j.inputs);
    lyre_opener_close(&j.opener);
    return result;
}
