/* The dropout masks that every back end shares. Seeds are fixed, so no test here is flaky; the
 * statistical ones allow five standard deviations. */
#include <math.h>

#include "core/dropout.h"
#include "core/numbers.h"
#include "tests/support/support.h"

enum { ROWS = 512, WORDS = 24, ELEMENTS = ROWS * WORDS * 32 };

static const lyre_dropout_draw some_draw = {{42, 0}, 7};

/* From tests/kat_vectors in D. E. Shaw Research's Random123. */
static void philox_gives_the_published_answers(void **state) {
    (void)state;
    static const struct {
        lyre_philox counter;
        uint32_t key[2];
        lyre_philox answer;
    } known[] = {
        {{0, 0, 0, 0}, {0, 0}, {0x5f6fb709, 0x0d893f64, 0x4f121f81, 0x4f730a48}},
        {{~0U, ~0U, ~0U, ~0U}, {~0U, ~0U}, {0x5207ddc2, 0x45165e59, 0x4d8ee751, 0x8c52f662}},
        {{0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344},
         {0xa4093822, 0x299f31d0},
         {0x4dfccaba, 0x190a87f0, 0xc47362ba, 0xb6b5242a}},
    };
    for (size_t i = 0; i < LYRE_COUNT(known); i++) {
        lyre_philox answer = lyre_philox7(known[i].counter, known[i].key[0], known[i].key[1]);
        assert_memory_equal(&answer, &known[i].answer, sizeof answer);
    }
}

/* The 16-bit number of one element, gathered bit by bit. */
static uint32_t number_of(uint32_t site, uint32_t row_key, uint32_t word, int element) {
    uint32_t number =
        lyre_low_byte(lyre_row_bits(some_draw, (lyre_dropout){site, 0}, row_key), word);
    for (uint32_t call = 0; call < 2; call++) {
        lyre_philox counter = {row_key, site * 4 + call, word, some_draw.step};
        lyre_philox bits = lyre_philox7(counter, some_draw.seed[0], some_draw.seed[1]);
        uint32_t slices[] = {bits.x, bits.y, bits.z, bits.w};
        for (uint32_t i = 0; i < 4; i++)
            number |= (slices[i] >> element & 1) << (8 + 4 * call + i);
    }
    return number;
}

static void the_sliced_comparison_equals_a_plain_one(void **state) {
    (void)state;
    for (uint32_t row = 0; row < 200; row++) {
        /* The last two lie on either side of an element's own number. */
        uint32_t own = number_of(3, row, 5, 9);
        uint32_t thresholds[] = {0, 1, 6554, 13107, 32768, 65535, own, (own + 1) & 0xFFFF};
        for (size_t i = 0; i < LYRE_COUNT(thresholds); i++) {
            uint32_t keep = lyre_keep_bits(some_draw, (lyre_dropout){3, thresholds[i]}, row, 5);
            for (int element = 0; element < 32; element++)
                assert_int_equal(keep >> element & 1,
                                 number_of(3, row, 5, element) >= thresholds[i]);
        }
    }
}

static void rates_round_to_the_nearest_threshold(void **state) {
    (void)state;
    assert_int_equal(lyre_dropout_at(0, 0).threshold, 0);
    assert_int_equal(lyre_dropout_at(0, 0.1F).threshold, 6554);
    assert_int_equal(lyre_dropout_at(0, 0.2F).threshold, 13107);
    assert_int_equal(lyre_dropout_at(0, 0.9999999F).threshold, 65535);
    assert_float_equal(lyre_dropout_scale(lyre_dropout_at(0, 0)), 1, 0);
    assert_float_equal(lyre_dropout_scale(lyre_dropout_at(0, 0.5F)), 2, 0);
}

static void assert_binomial(double count, double trials, double chance) {
    double deviations = (count - trials * chance) / sqrt(trials * chance * (1 - chance));
    if (fabs(deviations) > 5)
        fail_msg("%.0f of %.0f is %.1f deviations from a share of %g", count, trials, deviations,
                 chance);
}

static void every_bit_of_a_word_is_kept_at_the_rate(void **state) {
    (void)state;
    const float rates[] = {0.01F, 0.1F, 0.2F, 0.5F, 0.9F};
    for (size_t i = 0; i < LYRE_COUNT(rates); i++) {
        int kept[32] = {0};
        for (uint32_t word = 0; word < ROWS * WORDS; word++) {
            uint32_t keep =
                lyre_keep_bits(some_draw, lyre_dropout_at(1, rates[i]), word / WORDS, word % WORDS);
            for (int bit = 0; bit < 32; bit++)
                kept[bit] += (int)(keep >> bit & 1);
        }
        int total = 0;
        for (int bit = 0; bit < 32; bit++) {
            assert_binomial(kept[bit], ROWS * WORDS, 1 - rates[i]);
            total += kept[bit];
        }
        assert_binomial(total, ELEMENTS, 1 - rates[i]);
    }
}

/* Below 256 only the low byte can drop an element, so this sees its distribution alone. */
static void thresholds_between_multiples_of_256_are_exact(void **state) {
    (void)state;
    enum { MANY_ROWS = 40000 };
    for (uint32_t threshold = 32; threshold < 256; threshold += 64) {
        int dropped = 0;
        for (uint32_t word = 0; word < MANY_ROWS * 4; word++)
            dropped += __builtin_popcount(
                ~lyre_keep_bits(some_draw, (lyre_dropout){1, threshold}, word / 4, word % 4));
        assert_binomial(dropped, MANY_ROWS * 4 * 32, threshold / 65536.0);
    }
}

/* From one element to another. */
typedef struct {
    uint32_t seed[2], step, site, row_key, word, bit;
} move;

/* Each element is in one pair at most, so that the pairs are independent trials. */
static void assert_independent(move to) {
    lyre_dropout here = lyre_dropout_at(1, 0.1F);
    lyre_dropout there = lyre_dropout_at(1 + to.site, 0.1F);
    lyre_dropout_draw other_draw = {
        {some_draw.seed[0] + to.seed[0], some_draw.seed[1] + to.seed[1]}, some_draw.step + to.step};
    uint32_t paired = to.bit ? ~0U / ((1U << to.bit) + 1) : ~0U; /* 0x55555555, 0x33333333, ... */
    int both_dropped = 0;
    for (uint32_t row = 0; row < 2 * ROWS; row += 2) {
        for (uint32_t word = 0; word < 2 * WORDS; word += 2) {
            uint32_t first = lyre_keep_bits(some_draw, here, row, word);
            uint32_t second = lyre_keep_bits(other_draw, there, row + to.row_key, word + to.word);
            both_dropped += __builtin_popcount(~first & ~(second >> to.bit) & paired);
        }
    }
    assert_binomial(both_dropped, to.bit ? ELEMENTS / 2.0 : ELEMENTS, 0.1 * 0.1);
}

static void masks_are_independent_across_seeds_steps_and_sites(void **state) {
    (void)state;
    assert_independent((move){.seed = {1, 0}});
    assert_independent((move){.seed = {0, 1}});
    assert_independent((move){.step = 1});
    assert_independent((move){.site = 1});
}

static void masks_are_independent_across_rows_heads_and_neighbours(void **state) {
    (void)state;
    assert_independent((move){.row_key = lyre_row_key(0, 1)});
    assert_independent((move){.row_key = lyre_row_key(1, 0)});
    assert_independent((move){.word = lyre_attention_word(0, 1)});
    assert_independent((move){.word = lyre_attention_word(1, 0)});
    for (uint32_t bit = 1; bit < 32; bit *= 2)
        assert_independent((move){.bit = bit});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(philox_gives_the_published_answers),
        cmocka_unit_test(the_sliced_comparison_equals_a_plain_one),
        cmocka_unit_test(rates_round_to_the_nearest_threshold),
        cmocka_unit_test(every_bit_of_a_word_is_kept_at_the_rate),
        cmocka_unit_test(thresholds_between_multiples_of_256_are_exact),
        cmocka_unit_test(masks_are_independent_across_seeds_steps_and_sites),
        cmocka_unit_test(masks_are_independent_across_rows_heads_and_neighbours),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
