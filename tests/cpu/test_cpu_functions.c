/* The elementary functions against libm in double precision. */
#include "host/cpu/vectors.h"
#include "tests/support/support.h"

static void exp_is_good_to_rounding(void **state) {
    (void)state;
    double worst = 0;
    for (int i = 0; i <= 870000; i++) {
        float x = (float)i / -10000;
        worst = fmax(worst, fabs(cpu_exp(x) / exp((double)x) - 1));
    }
    print_message("worst relative error %.2g\n", worst);
    assert_true(worst < 1.5e-7);
    assert_true(cpu_exp(0) == 1);
    assert_true(cpu_exp(-88) == 0 && cpu_exp(-1e30F) == 0 && cpu_exp(-INFINITY) == 0);
    assert_true(isnan(cpu_exp(NAN)));
}

static float below(float z) {
    return cpu_normal_below(z, cpu_bell(z));
}

static void the_normal_distribution_matches_erf(void **state) {
    (void)state;
    double worst = 0;
    for (int i = -150000; i <= 150000; i++) {
        float z = (float)i / 10000;
        worst = fmax(worst, fabs(below(z) - erfc(-z / sqrt(2)) / 2));
    }
    print_message("worst absolute error %.2g\n", worst);
    assert_true(worst < 1.5e-7);
    assert_true(below(1e30F) == 1 && below(-1e30F) == 0);
    assert_true(isnan(below(NAN)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exp_is_good_to_rounding),
        cmocka_unit_test(the_normal_distribution_matches_erf),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
