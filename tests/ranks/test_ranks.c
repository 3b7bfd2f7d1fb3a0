/* Any number of ranks trains the same model. The emulator defers each sum until something waits for
 * it, so a missing event gives other numbers. */
#include <glob.h>
#include <math.h>
#include <signal.h>
#include <string.h>

#include "checkpoints/checkpoint.h"
#include "checkpoints/weight_files.h"
#include "tests/ranks/launch.h"

static int train_on_one_and_two(void **state) {
    enter_cluster(state);
    expect(ON_GPUS "--out one", 0, "");
    expect(ON_GPUS "--out two --gpus 2", 0, "Ranks: 2, by NCCL");
    return 0;
}

static void two_ranks_equal_one(void **state) {
    (void)state;
    assert_runs_agree("one", "two", STEPS);
    assert_metrics_close("one", "two", "validation_loss", 2, 1e-5);
    assert_true(report_number("two", "ranks", NULL) == 2);
    expect(ON_GPUS "--out two --gpus 2", 0, "is finished");
    assert_null(strstr(strstr(last_output(), "Model: ") + 1, "Model: "));
}

/* A rank has no song in an epoch's last step, and in other steps ranks need several passes. */
static void three_ranks_with_micro_batches_equal_one(void **state) {
    (void)state;
    expect(ON_GPUS "--out three --gpus 3 --set train.micro_batch_tokens=45", 0, "");
    assert_runs_agree("one", "three", STEPS);
    assert_metrics_close("one", "three", "validation_loss", 2, 1e-5);
}

/* The ranks' row counts differ, so they record their graphs at different steps. */
static void ranks_may_differ_in_shape(void **state) {
    (void)state;
#define LARGE ON_GPUS "--set train.batch_size=13 --set train.max_steps=8 "
    expect(LARGE "--out large", 0, "");
    expect(LARGE "--out large-2 --gpus 2", 0, "");
    assert_runs_agree("large", "large-2", 8);
}

static void two_songs_go_to_four_ranks(void **state) {
    (void)state;
#define FEW ON_GPUS "--set train.batch_size=2 --set train.max_steps=3 --set data.test_share=0.05 "
    expect(FEW "--out few", 0, "");
    expect(FEW "--out few-4 --gpus 4", 0, "");
    assert_true(report_number("few-4", "test", "songs") < 4);
    assert_runs_agree("few", "few-4", 3);
}

static void bfloat16_agrees_within_its_rounding(void **state) {
    (void)state;
#define HALF ON_GPUS "--set train.precision=bf16 --set train.max_steps=4 "
    expect(HALF "--out half", 0, "");
    expect(HALF "--out half-2 --gpus 2", 0, "");
    assert_metrics_close("half", "half-2", "loss", 4, 2e-3);
}

/* Only the longest songs reach the position whose embedding overflows. */
static void all_skip_a_step_that_is_not_finite_on_one(void **state) {
    (void)state;
    lyre_error error;
    lyre_architecture architecture = test_architecture(LYRE_DISTILBERT);
    lyre_layout layout = lyre_layout_of(&architecture);
    float *weights = test_calloc(layout.count, sizeof *weights);
    lyre_random_weights(&architecture, 1, weights);
    for (int i = 0; i < architecture.hidden; i++)
        weights[layout.positions + 23 * architecture.hidden + i] = 3e38F;
    test_write_model("faulty", &architecture, 1, true);
    assert_ok(lyre_write_weights("faulty", &architecture, lyre_tensor_count(&architecture), weights,
                                 &error),
              error);
    test_free(weights);
#define FAULTY                                                                                     \
    ON_GPUS "--model faulty --set data.test_share=0 --set data.validation_share=0 "                \
            "--set train.epochs=1 --set train.weight_decay=0 "
    expect(FAULTY "--out skips", 0, "is skipped");
    expect(FAULTY "--out skips-2 --gpus 2", 0, "is skipped");
    double skipped = report_number("skips", "skipped_steps", NULL);
    assert_true(skipped < 7 && skipped == report_number("skips-2", "skipped_steps", NULL));
    assert_weights_agree("skips", "skips-2");
}

static long stopped_step(void) {
    const char *words = strstr(last_messages(), "stopped after step ");
    assert_non_null(words);
    return strtol(words + strlen("stopped after step "), NULL, 10);
}

static void assert_one_checkpoint(long step) {
    glob_t found;
    assert_int_equal(glob("run/checkpoints/*", 0, NULL, &found), 0);
    assert_int_equal(found.gl_pathc, 1);
    assert_int_equal(strtol(strrchr(found.gl_pathv[0], '-') + 1, NULL, 10), step);
    globfree(&found);
}

static void stop_rank_1(const char *command, const char *when) {
    process second = start_task(command, 1, 2, ""), first = start_task(command, 0, 2, when);
    finish(second, SIGUSR1, 75, "stopped after step");
    long step = stopped_step();
    char words[64];
    snprintf(words, sizeof words, "Saving a checkpoint of step %ld.", step);
    finish(first, 0, 75, words);
    assert_one_checkpoint(step);
}

static int remove_run(void **state) {
    (void)state;
    lyre_error error;
    return lyre_remove_tree("run", &error) ? 0 : -1;
}

static void a_signal_to_one_stops_all_and_resumes_to_the_same_bytes(void **state) {
    (void)state;
    stop_rank_1(ON_GPUS "--out run", "step 1/");
    expect(ON_GPUS "--out run --gpus 2", 0, "Resuming after step");
    assert_true(same_file("run", "two", "model/model.safetensors"));
    assert_metrics_close("run", "two", "loss", STEPS, 0);
}

/* Without validations only the vote in a step can stop them, though rank 0 reads it early. */
static void a_vote_stops_all_while_rank_0_saves(void **state) {
    (void)state;
#define SAVING                                                                                     \
    ON_GPUS "--out run --set train.validate=no --set train.epochs=99 "                             \
            "--set train.checkpoint_steps=1"
    process second = start_task(SAVING, 1, 2, ""), first = start_task(SAVING, 0, 2, "step 1/");
    finish(second, SIGTERM, 75, "stopped after step");
    long step = stopped_step();
    finish(first, 0, 75, "");
    char words[64];
    snprintf(words, sizeof words, "Resuming after step %ld.", step);
    finish(start_until(SAVING, words), SIGKILL, -SIGKILL, "");
}

static void a_run_resumes_on_other_numbers_of_ranks(void **state) {
    (void)state;
    finish(start_until(ON_GPUS "--out run", "step 1/"), SIGTERM, 75, "");
    finish(start_until(ON_GPUS "--out run --gpus 3", "Resuming"), SIGTERM, 75, "stopped after");
    expect(ON_GPUS "--out run --gpus 2", 0, "Resuming after step");
    assert_runs_agree("one", "run", STEPS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_ranks_equal_one),
        cmocka_unit_test(three_ranks_with_micro_batches_equal_one),
        cmocka_unit_test(ranks_may_differ_in_shape),
        cmocka_unit_test(two_songs_go_to_four_ranks),
        cmocka_unit_test(bfloat16_agrees_within_its_rounding),
        cmocka_unit_test(all_skip_a_step_that_is_not_finite_on_one),
        cmocka_unit_test_setup(a_signal_to_one_stops_all_and_resumes_to_the_same_bytes, remove_run),
        cmocka_unit_test_setup(a_vote_stops_all_while_rank_0_saves, remove_run),
        cmocka_unit_test_setup(a_run_resumes_on_other_numbers_of_ranks, remove_run),
    };
    return cmocka_run_group_tests(tests, train_on_one_and_two, NULL);
}
