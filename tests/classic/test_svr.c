/* The SVR solver on the CPU, or with the argument "cuda" on a GPU or the emulator. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/svr_operations.h"
#include "host/bench/years.h"
#include "host/classic/svr.h"
#include "host/device/device.h"
#include "tests/support/support.h"

enum { EXIT_SKIPPED = 77 };

typedef struct {
    float weights[LYRE_SVR_MAX_COLUMNS];
    lyre_svr_result result;
} model;

static lyre_device *device;
static lyre_error error;
static lyre_years problem;

static void draw(int rows, int columns) {
    assert_ok(lyre_years_draw(&problem, rows, columns, 7, &error), error);
}

static int free_problem(void **state) {
    (void)state;
    lyre_years_free(&problem);
    problem = (lyre_years){0};
    return 0;
}

static lyre_svr *create(void) {
    size_t bytes = sizeof(float) * problem.rows * problem.columns;
    float *features = device->ops->allocate(device, bytes, &error);
    assert_ok(features, error);
    device->ops->upload(device, features, problem.features, bytes);
    lyre_svr_data data = {problem.rows, problem.columns, features, problem.years};
    lyre_svr *svr = lyre_svr_create(device, &data, &error);
    device->ops->release(device, features);
    return svr;
}

static lyre_svr_options with_c(double c) {
    lyre_svr_options options = LYRE_SVR_DEFAULTS;
    options.c = c;
    return options;
}

static double predict(const model *fitted, int row) {
    double year = fitted->result.intercept;
    for (int i = 0; i < problem.columns; i++)
        year += (double)problem.features[row * problem.columns + i] * fitted->weights[i];
    return year;
}

/* Every fit must report the objective of the weights that it returns. */
static model refit(lyre_svr *svr, lyre_svr_options options) {
    assert_ok(svr, error);
    model fitted = {0};
    assert_ok(lyre_svr_fit(svr, &options, fitted.weights, &fitted.result, &error), error);
    double objective = 0;
    for (int i = 0; i < problem.columns; i++)
        objective += 0.5 * fitted.weights[i] * fitted.weights[i];
    for (int row = 0; row < problem.rows; row++)
        objective +=
            options.c * fmax(0, fabs(problem.years[row] - predict(&fitted, row)) - options.epsilon);
    assert_true(fabs(fitted.result.objective - objective) <= 1e-5 * objective);
    assert_int_equal(fitted.result.converged, fitted.result.gap <= options.tolerance);
    assert_in_range(fitted.result.iterations, 1, options.max_iterations);
    return fitted;
}

static model fit(lyre_svr_options options) {
    lyre_svr *svr = create();
    model fitted = refit(svr, options);
    lyre_svr_free(svr);
    return fitted;
}

static void assert_converges(lyre_svr_options options, int most_iterations) {
    lyre_svr_result result = fit(options).result;
    assert_true(result.converged);
    assert_in_range(result.iterations, 1, most_iterations);
}

/* The flattest line within 0.1 of (0, 1990) and (2, 2000) has slope 4.9. Below C = 2.45 it pays
 * to miss them, and the slope is 2 C. */
static void two_points_give_the_known_line(void **state) {
    (void)state;
    draw(2, 1);
    memcpy(problem.features, (float[]){0, 2}, 2 * sizeof(float));
    memcpy(problem.years, (float[]){1990, 2000}, 2 * sizeof(float));
    model tight = fit(with_c(10));
    assert_float_equal(tight.weights[0], 4.9, 1e-3);
    assert_float_equal(tight.result.intercept - 1990, 0.1, 1e-3);
    assert_float_equal(fit(with_c(1)).weights[0], 2, 2e-2);
}

static void the_intercept_is_free(void **state) {
    (void)state;
    draw(301, 20);
    model before = fit(with_c(1));
    assert_true(before.result.converged);
    for (int row = 0; row < problem.rows; row++)
        problem.years[row] += 1000;
    model after = fit(with_c(1));
    for (int row = 0; row < problem.rows; row++)
        assert_float_equal(predict(&after, row) - predict(&before, row), 1000, 1e-3);
}

static void one_year_is_predicted_exactly(void **state) {
    (void)state;
    draw(50, 20);
    for (int row = 0; row < problem.rows; row++)
        problem.years[row] = 1999;
    model fitted = fit(with_c(1));
    assert_true(fitted.result.converged);
    for (int row = 0; row < problem.rows; row++)
        assert_true(predict(&fitted, row) == 1999);
}

static void a_feature_scaled_by_ten_thousand_converges(void **state) {
    (void)state;
    draw(301, 20);
    for (int row = 0; row < problem.rows; row++)
        problem.features[row * problem.columns + 3] *= 1e4F;
    assert_converges(with_c(1), 500);
}

static void a_large_c_converges(void **state) {
    (void)state;
    draw(301, 20);
    assert_converges(with_c(100), 2000);
}

static void more_features_than_songs_converge(void **state) {
    (void)state;
    draw(37, 150);
    assert_converges(with_c(1), 100);
    assert_converges(with_c(100), 200);
}

static void repeated_and_constant_features_converge(void **state) {
    (void)state;
    draw(301, 20);
    for (float *row = problem.features; row < problem.features + 301 * 20; row += 20) {
        row[0] = row[1] = 1000 * row[2];
        row[3] = 5;
    }
    assert_converges(with_c(1), 1000);
}

/* Small residuals need a shorter ramp than the one that the solver starts with. */
static void nearly_exact_targets_converge(void **state) {
    (void)state;
    draw(301, 20);
    for (int row = 0; row < problem.rows; row++)
        problem.years[row] = 20 * problem.features[row * 20] + (problem.years[row] - 1991) / 50;
    assert_converges(with_c(1), 500);
}

static void an_early_stop_reports_a_true_gap(void **state) {
    (void)state;
    draw(301, 20);
    double best = fit(with_c(1)).result.objective;
    lyre_svr_options options = with_c(1);
    for (options.max_iterations = 1; options.max_iterations < 20; options.max_iterations += 6) {
        lyre_svr_result early = fit(options).result;
        assert_false(early.converged);
        assert_int_equal(early.iterations, options.max_iterations);
        assert_true(early.objective * (1 - early.gap) <= best);
    }
}

static void a_warm_start_reaches_the_same_optimum_sooner(void **state) {
    (void)state;
    draw(301, 20);
    lyre_svr_result cold = fit(with_c(1.1)).result;
    lyre_svr *svr = create();
    refit(svr, with_c(1));
    lyre_svr_result warm = refit(svr, with_c(1.1)).result;
    lyre_svr_free(svr);
    assert_true(warm.converged && fabs(warm.objective / cold.objective - 1) <= 1e-5);
    assert_in_range(warm.iterations, 1, cold.iterations - 1);
}

static void two_solvers_at_once_give_the_same_bits(void **state) {
    (void)state;
    draw(1100, 20);
    lyre_svr *first = create();
    lyre_svr *second = create();
    model one = refit(first, with_c(1));
    model other = refit(second, with_c(1));
    lyre_svr_free(first);
    lyre_svr_free(second);
    assert_memory_equal(one.weights, other.weights, sizeof one.weights);
    assert_true(one.result.intercept == other.result.intercept);
}

static void bad_data_is_named(void **state) {
    (void)state;
    draw(10, 5);
    problem.features[7] = NAN;
    assert_fails(create(), error, "feature 3 ");
    problem.years[3] = INFINITY;
    assert_fails(create(), error, "row 4 ");
    assert_fails(lyre_svr_create(device, &(lyre_svr_data){.columns = 5}, &error), error, "rows");
    assert_fails(lyre_svr_create(device, &(lyre_svr_data){.rows = 1, .columns = 2049}, &error),
                 error, "2048 features");
}

static void assert_refused(lyre_svr_options options, const char *words) {
    model fitted;
    lyre_svr *svr = create();
    assert_ok(svr, error);
    assert_fails(lyre_svr_fit(svr, &options, fitted.weights, &fitted.result, &error), error, words);
    lyre_svr_free(svr);
}

static void bad_options_and_overflow_are_named(void **state) {
    (void)state;
    draw(10, 5);
    assert_refused((lyre_svr_options){0, 0.1, 1e-5, 10}, "C must");
    assert_refused((lyre_svr_options){1, NAN, 1e-5, 10}, "epsilon");
    assert_refused((lyre_svr_options){1, 0.1, 0, 10}, "tolerance");
    assert_refused((lyre_svr_options){1, 0.1, 1e-5, 0}, "iteration");
    problem.features[7] = 1e30F;
    assert_refused(with_c(1), "overflowed");
}

#define TEST(name) cmocka_unit_test_teardown(name, free_problem)

int main(int count, char **words) {
    bool on_gpu = count > 1 && strcmp(words[1], "cuda") == 0;
    lyre_error fallback;
    device = lyre_device_open(on_gpu ? LYRE_DEVICE_CUDA : LYRE_DEVICE_CPU,
                              &(lyre_device_options){0}, &fallback, &error);
    if (!device) {
        (void)fprintf(stderr, "%s\n", error.message);
        return on_gpu && !getenv("LYRE_CUDA_LIBRARY") ? EXIT_SKIPPED : 1;
    }
    const struct CMUnitTest tests[] = {
        TEST(two_points_give_the_known_line),
        TEST(the_intercept_is_free),
        TEST(one_year_is_predicted_exactly),
        TEST(a_feature_scaled_by_ten_thousand_converges),
        TEST(a_large_c_converges),
        TEST(more_features_than_songs_converge),
        TEST(repeated_and_constant_features_converge),
        TEST(nearly_exact_targets_converge),
        TEST(an_early_stop_reports_a_true_gap),
        TEST(a_warm_start_reaches_the_same_optimum_sooner),
        TEST(two_solvers_at_once_give_the_same_bits),
        TEST(bad_data_is_named),
        TEST(bad_options_and_overflow_are_named),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    device->ops->close(device);
    return failures;
}
