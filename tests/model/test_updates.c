/* What an optimizer step does to the weights and moments. */
#include <math.h>
#include <string.h>

#include "core/numbers.h"
#include "tests/model/rig.h"

typedef struct {
    const float *weights, *first, *second;
} snapshot;

static snapshot snapshot_of(rig *test) {
    return (snapshot){rig_read(test, LYRE_WEIGHTS), rig_read(test, LYRE_FIRST_MOMENTS),
                      rig_read(test, LYRE_SECOND_MOMENTS)};
}

static void assert_state_is(rig *test, snapshot expected) {
    snapshot now = snapshot_of(test);
    assert_same_bits(test, now.weights, expected.weights);
    assert_same_bits(test, now.first, expected.first);
    assert_same_bits(test, now.second, expected.second);
}

static float *read_change(rig *test) {
    float *change = rig_read(test, LYRE_WEIGHTS);
    for (size_t i = 0; i < test->layout.count; i++)
        change[i] -= test->initial[i];
    return change;
}

static void four_micro_batches_make_the_update_of_one_batch(void **state) {
    rig *test = rig_new(rig_family(state));
    test->options.optimizer.max_grad_norm = 0.1F;
    rig_start(test);
    rig_backpropagate(test, 0, RIG_SONGS, 0, RIG_SONGS);
    const float *gradients = rig_read(test, LYRE_GRADIENTS);
    lyre_step_results whole = rig_update(test);
    assert_true(whole.grad_norm > 0.2F); /* so that clipping each part would show */
    snapshot expected = snapshot_of(test);
    const float *change = read_change(test);

    rig_start(test);
    const int starts[] = {0, 16, 27, 36, RIG_SONGS};
    for (size_t part = 0; part + 1 < LYRE_COUNT(starts); part++)
        rig_backpropagate(test, 0, RIG_SONGS, starts[part], starts[part + 1] - starts[part]);
    const float *summed = rig_read(test, LYRE_GRADIENTS);
    for (int index = 0; index < lyre_tensor_count(&test->architecture); index++) {
        lyre_tensor tensor = lyre_tensor_at(&test->architecture, index);
        assert_close(tensor.name, summed + tensor.offset, gradients + tensor.offset,
                     lyre_tensor_size(&tensor), 1e-5);
    }
    lyre_step_results parts = rig_update(test);
    size_t count = test->layout.count;
    assert_int_equal(parts.updates, 1);
    assert_close("the loss", &parts.loss, &whole.loss, 1, 1e-6);
    assert_close("the norm", &parts.grad_norm, &whole.grad_norm, 1, 1e-6);
    assert_close("first moments", rig_read(test, LYRE_FIRST_MOMENTS), expected.first, count, 1e-5);
    assert_close("the weights", rig_read(test, LYRE_WEIGHTS), expected.weights, count, 1e-6);
    /* Adam divides by the gradient's size, which magnifies the rounding of the smallest ones. */
    assert_close("the update", read_change(test), change, count, 1e-4);
    rig_free(test);
}

static void a_step_that_is_not_finite_leaves_no_trace(void **state) {
    const float poisons[] = {NAN, INFINITY};
    for (size_t i = 0; i < LYRE_COUNT(poisons); i++) {
        rig *test = rig_new(rig_family(state));
        test->initial[(size_t)RIG_FIRST_UNUSED_WORD * test->architecture.hidden] = poisons[i];
        test->ids[10][0] = RIG_FIRST_UNUSED_WORD;
        test->ids[11][0] = RIG_FIRST_UNUSED_WORD + 1; /* no later step overwrites this gradient */
        rig_start(test);
        rig_step(test, 0, 0, 8);
        rig_step(test, 2, 16, 8);
        snapshot undisturbed = snapshot_of(test);

        rig_start(test);
        rig_step(test, 0, 0, 8);
        snapshot before = snapshot_of(test);
        lyre_step_results skipped = rig_step(test, 1, 8, 8);
        assert_false(isfinite(skipped.grad_norm));
        assert_int_equal(skipped.updates, 1);
        assert_state_is(test, before);
        assert_int_equal(rig_step(test, 2, 16, 8).updates, 2);
        assert_state_is(test, undisturbed);
        rig_free(test);
    }
}

/* Adam's first step moves each weight by the rate, far less than bf16 could hold. */
static void a_small_rate_moves_the_master_weights(void **state) {
    rig *test = rig_new(rig_family(state));
    test->learning_rate = 1e-5F;
    test->options.optimizer.weight_decay = 0;
    test->options.optimizer.max_grad_norm = 0;
    rig_start(test);
    rig_backpropagate(test, 0, RIG_SONGS, 0, RIG_SONGS);
    const float *gradients = rig_read(test, LYRE_GRADIENTS);
    rig_update(test);
    const float *change = read_change(test);
    size_t checked = 0;
    for (size_t i = 0; i < test->layout.count; i++) {
        if (fabsf(gradients[i]) < 1e-5F)
            continue;
        assert_true(fabsf(change[i] + copysignf(1e-5F, gradients[i])) < 2e-7F);
        checked++;
    }
    assert_true(checked > test->layout.count / 2);
    rig_free(test);
}

static void check_decay(lyre_family family, bool decay_all) {
    rig *test = rig_new(family);
    test->options.decay_all = decay_all;
    test->options.optimizer.weight_decay = 0;
    rig_start(test);
    rig_step(test, 0, 0, 8);
    float *expected = rig_read(test, LYRE_WEIGHTS);

    test->options.optimizer.weight_decay = 50;
    rig_start(test);
    rig_step(test, 0, 0, 8);
    const float *weights = rig_read(test, LYRE_WEIGHTS);
    for (int index = 0; index < lyre_tensor_count(&test->architecture); index++) {
        lyre_tensor tensor = lyre_tensor_at(&test->architecture, index);
        bool decays = decay_all || tensor.role == LYRE_TENSOR_MATRIX;
        size_t size = lyre_tensor_size(&tensor);
        for (size_t i = tensor.offset; decays && i < tensor.offset + size; i++)
            expected[i] -= 50 * test->learning_rate * test->initial[i];
        assert_close(tensor.name, weights + tensor.offset, expected + tensor.offset, size,
                     decays ? 1e-6 : 0);
    }
    rig_free(test);
}

static void decay_skips_norms_and_biases(void **state) {
    check_decay(rig_family(state), false);
}

static void decay_all_decays_everything(void **state) {
    check_decay(rig_family(state), true);
}

static void unused_words_only_decay(void **state) {
    rig *test = rig_new(rig_family(state));
    test->options.optimizer.weight_decay = 50;
    rig_start(test);
    for (uint32_t step = 0; step < 3; step++)
        rig_step(test, step, 0, 8);
    snapshot after = snapshot_of(test);
    size_t hidden = test->architecture.hidden;
    for (size_t i = RIG_FIRST_UNUSED_WORD * hidden; i < RIG_VOCABULARY * hidden; i++) {
        float expected = test->initial[i] * 0.95F * 0.95F * 0.95F;
        assert_close("an unused word", after.weights + i, &expected, 1, 1e-6);
        assert_true(after.first[i] == 0 && after.second[i] == 0);
    }
    rig_free(test);
}

/* As in PyTorch's dense AdamW, a word keeps moving after the last batch that held it. */
static void a_word_seen_once_keeps_its_momentum(void **state) {
    rig *test = rig_new(rig_family(state));
    test->options.optimizer.weight_decay = 0;
    test->ids[0][0] = RIG_FIRST_UNUSED_WORD;
    rig_start(test);
    rig_step(test, 0, 0, 8);
    snapshot before = snapshot_of(test);
    rig_step(test, 1, 8, 8);
    snapshot after = snapshot_of(test);
    size_t hidden = test->architecture.hidden;
    for (size_t i = RIG_FIRST_UNUSED_WORD * hidden; i < (RIG_FIRST_UNUSED_WORD + 1) * hidden; i++) {
        assert_true(after.first[i] == 0.9F * before.first[i]);
        assert_true(after.second[i] == 0.999F * before.second[i]);
        assert_true((after.weights[i] - before.weights[i]) * before.first[i] < 0);
    }
    rig_free(test);
}

static void saved_moments_continue_with_the_same_bits(void **state) {
    rig *test = rig_new(rig_family(state));
    test->ids[0][0] = RIG_FIRST_UNUSED_WORD;      /* seen only before the stop */
    test->ids[24][0] = RIG_FIRST_UNUSED_WORD + 1; /* and only after it */
    rig_start(test);
    rig_step(test, 0, 0, 8);
    uint32_t updates = rig_step(test, 1, 8, 8).updates;
    snapshot saved = snapshot_of(test);
    rig_step(test, 2, 16, 8);
    lyre_step_results last = rig_step(test, 3, 24, 8);
    snapshot undisturbed = snapshot_of(test);

    lyre_error error;
    rig_start(test);
    lyre_model_set_weights(test->model, saved.weights);
    assert_ok(lyre_model_set_moments(test->model, saved.first, saved.second, updates, &error),
              error);
    rig_step(test, 2, 16, 8);
    lyre_step_results resumed = rig_step(test, 3, 24, 8);
    assert_memory_equal(&resumed, &last, sizeof last);
    assert_state_is(test, undisturbed);
    rig_free(test);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FOR_BOTH_FAMILIES(four_micro_batches_make_the_update_of_one_batch),
        FOR_BOTH_FAMILIES(a_step_that_is_not_finite_leaves_no_trace),
        FOR_BOTH_FAMILIES(a_small_rate_moves_the_master_weights),
        FOR_BOTH_FAMILIES(decay_skips_norms_and_biases),
        FOR_BOTH_FAMILIES(decay_all_decays_everything),
        FOR_BOTH_FAMILIES(unused_words_only_decay),
        FOR_BOTH_FAMILIES(a_word_seen_once_keeps_its_momentum),
        FOR_BOTH_FAMILIES(saved_moments_continue_with_the_same_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
