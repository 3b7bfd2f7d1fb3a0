/* The benchmark's songs, its counts of work, and its report. No test here depends on a speed. */
#include <string.h>

#include "host/bench/workload.h"
#include "tests/support/support.h"

static const lyre_bench_options tiny = {.device = LYRE_DEVICE_CPU,
                                        .shape = LYRE_SHAPE_TINY,
                                        .max_tokens = 32,
                                        .batch_sizes = {2},
                                        .batch_size_count = 1,
                                        .only = ""};

static double number(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    if (!json_is_number(value))
        fail_msg("the report has no number '%s'", key);
    return json_number_value(value);
}

static json_t *first_batch(const json_t *report) {
    return json_array_get(json_object_get(report, "batches"), 0);
}

static json_t *row_named(const json_t *rows, const char *name) {
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (strcmp(json_string_value(json_object_get(json_array_get(rows, i), "name")), name) == 0)
            return json_array_get(rows, i);
    return NULL;
}

static void songs_are_as_long_as_real_lyrics(void **state) {
    (void)state;
    lyre_error error;
    lyre_workload workload;
    assert_ok(lyre_workload_make(&workload, &(lyre_bench_options){.max_tokens = 512}, 100, &error),
              error);
    int cut = 0;
    for (int song = 0; song < 100; song++)
        cut += workload.lengths[song] == 512;
    assert_int_equal(cut, 42);
    assert_in_range(workload.tokens, 41050, 41150);
    /* 6 x 7.08 million weights in each of five full layers, and attention on top. */
    assert_in_range(3 * lyre_workload_flops(&workload) / workload.tokens, 230e6, 236e6);
    lyre_workload_free(&workload);
}

static void a_whole_report_is_consistent(void **state) {
    (void)state;
    lyre_error error;
    lyre_bench_options options = tiny;
    memset(options.parts, true, sizeof options.parts);
    json_t *report = json_object();
    assert_ok(lyre_bench_run(&options, report, &error), error);
    assert_true(number(json_object_get(report, "ceilings"), "gemm_tflops") > 0);

    json_t *svr = json_array_get(json_object_get(report, "svr"), 0);
    assert_true(json_is_true(json_object_get(svr, "converged")));
    assert_true(number(svr, "seconds") > number(svr, "prepare_seconds"));
    assert_int_equal(number(row_named(json_object_get(svr, "phases"), "svr_gram"), "calls"), 1);

    json_t *batch = first_batch(report);
    json_t *training = json_object_get(batch, "training");
    assert_float_equal(number(training, "tokens_per_second") * number(training, "seconds"), 64,
                       1e-3);
    assert_true(number(training, "peak_bytes") >
                number(json_object_get(batch, "inference"), "peak_bytes"));

    json_t *kernels = json_object_get(batch, "kernels");
    json_t *qkv = row_named(kernels, "matmul qkv");
    assert_int_equal(number(qkv, "flops"), 2 * 64 * 192 * 64);
    assert_int_equal(number(qkv, "bytes"), 4 * (64 * 64 + 192 * 64 + 192 + 64 * 192));
    assert_true(number(qkv, "floor_seconds") > 0);
    assert_int_equal(
        number(row_named(kernels, "attention backward"), "calls"),
        number(row_named(json_object_get(batch, "profile"), "attention_backward"), "calls"));
    json_decref(report);
}

static void only_picks_kernels_by_the_start_of_their_name(void **state) {
    (void)state;
    lyre_error error;
    lyre_bench_options options = tiny;
    options.parts[LYRE_BENCH_KERNELS] = true;
    options.only = "attention b";
    json_t *report = json_object();
    assert_ok(lyre_bench_run(&options, report, &error), error);
    json_t *kernels = json_object_get(first_batch(report), "kernels");
    assert_int_equal(json_array_size(kernels), 1);
    assert_true(number(row_named(kernels, "attention backward"), "seconds") > 0);
    assert_null(json_object_get(json_array_get(kernels, 0), "floor_seconds"));

    options.only = "atention";
    assert_fails(lyre_bench_run(&options, report, &error), error, "starts with 'atention'");
    assert_fails(lyre_bench_sweep(&tiny, report, &error), error, "compares GPU kernels");
    json_decref(report);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(songs_are_as_long_as_real_lyrics),
        cmocka_unit_test(a_whole_report_is_consistent),
        cmocka_unit_test(only_picks_kernels_by_the_start_of_their_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
