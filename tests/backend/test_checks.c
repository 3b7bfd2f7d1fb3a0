/* The checkers themselves: each kind of fault, planted in the CPU back end, must be caught by the
 * back-end test, and the self-check must name it. */
#include <string.h>

#include "host/cpu/cpu.h"
#include "host/verify/self_check.h"
#include "tests/backend/check.h"
#include "tests/backend/own_masks.h"
#include "tests/support/support.h"

typedef enum {
    NO_FAULT,
    ONE_ELEMENT_A_LITTLE_OFF,
    ONE_ELEMENT_UNWRITTEN,
    WRITE_PAST_THE_END,
    WRITE_BEFORE_THE_START,
    FILLER_NOT_ZERO,
    INPUT_CHANGED,
    BITS_VARY,
    OTHER_DROPOUT_MASKS,
    NO_DROPOUT,
    FAULT_COUNT
} fault;

static fault planted;
static int calls;
static const lyre_backend *sound;

static void faulty_attention(lyre_device *device, const lyre_attention *given) {
    lyre_attention op = *given;
    float *out = op.out;
    size_t count = (size_t)op.batch.rows * op.heads * op.head_size;
    float poison = out[70];
    op.dropout.site += planted == OTHER_DROPOUT_MASKS;
    if (planted == NO_DROPOUT)
        op.dropout.threshold = 0;
    sound->attention_forward(device, &op);
    calls++;
    if (planted == ONE_ELEMENT_A_LITTLE_OFF)
        out[70] += 1e-3F;
    else if (planted == ONE_ELEMENT_UNWRITTEN)
        out[70] = poison;
    else if (planted == WRITE_PAST_THE_END)
        out[count] = 0;
    else if (planted == WRITE_BEFORE_THE_START)
        out[-1] = 0;
    else if (planted == FILLER_NOT_ZERO)
        out[count - 1] = 1e-9F;
    else if (planted == INPUT_CHANGED)
        ((float *)op.qkv)[3 * count - 1] += 1;
    else if (planted == BITS_VARY)
        out[70] += 1e-6F * (float)(calls % 2);
}

static int open_faulty_device(void **state) {
    static lyre_backend faulty;
    lyre_error error;
    lyre_device *device = lyre_cpu_open(&(lyre_device_options){.precision = LYRE_FP32}, &error);
    assert_ok(device, error);
    sound = device->ops;
    faulty = *sound;
    faulty.attention_forward = faulty_attention;
    device->ops = &faulty;
    *state = device;
    return 0;
}

static int close_device(void **state) {
    sound->close(*state);
    return 0;
}

static void the_back_end_test_catches_each_fault(void **state) {
    static const int lengths[] = {9, 20, 0};
    const scenario subject = {
        &lyre_attention_case, "planted", {lengths, .hidden = 64, .heads = 2, .dropout = 0.1F}};
    answers kept = {0};
    for (planted = NO_FAULT; planted < FAULT_COUNT; planted++)
        if (check_scenario(*state, &subject, &kept, false) != (planted == NO_FAULT))
            fail_msg("fault %d was misjudged", planted);
    answers_free(&kept);
}

static void dropout_is_checked_without_knowing_the_masks(void **state) {
    static const int lengths[] = {90, 2, 65, 0};
    const scenario subject = {
        &lyre_attention_case, "masks", {lengths, .hidden = 64, .heads = 2, .dropout = 0.1F}};
    lyre_shape shape = scenario_shape(&subject, *state);
    lyre_error error;
    planted = NO_FAULT;
    assert_ok(check_own_masks(*state, &shape, &error), error);
    planted = OTHER_DROPOUT_MASKS;
    assert_fails(check_own_masks(*state, &shape, &error), error, "masks are not forward's");
    planted = NO_DROPOUT;
    assert_fails(check_own_masks(*state, &shape, &error), error, "looks like 0.000");
}

static void the_self_check_names_operation_and_element(void **state) {
    lyre_error error;
    planted = ONE_ELEMENT_A_LITTLE_OFF;
    assert_fails(lyre_self_check(*state, &error), error, "at attention, forward: out[0, 70]");
}

static bool check_runs(lyre_device *device) {
    lyre_error error;
    int before = calls;
    assert_int_equal(lyre_self_check_cached(device, &error), planted == NO_FAULT);
    return calls > before;
}

static void only_a_pass_is_cached_and_only_for_that_build_and_card(void **state) {
    lyre_device *device = *state;
    lyre_path folder = test_folder();
    setenv("XDG_CACHE_HOME", folder.text, 1);
    setenv("LYRE_CUDA_LIBRARY", test_write(folder.text, "library", "one build").text, 1);
    planted = ONE_ELEMENT_UNWRITTEN;
    assert_true(check_runs(device));
    planted = NO_FAULT;
    assert_true(check_runs(device));
    assert_false(check_runs(device));

    device->details[0]++;
    assert_true(check_runs(device));
    test_write(folder.text, "library", "another build");
    assert_true(check_runs(device));
    setenv("XDG_CACHE_HOME", test_path(folder.text, "library").text, 1); /* not a folder */
    assert_true(check_runs(device));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_back_end_test_catches_each_fault),
        cmocka_unit_test(dropout_is_checked_without_knowing_the_masks),
        cmocka_unit_test(the_self_check_names_operation_and_element),
        cmocka_unit_test(only_a_pass_is_cached_and_only_for_that_build_and_card),
    };
    return cmocka_run_group_tests(tests, open_faulty_device, close_device);
}
