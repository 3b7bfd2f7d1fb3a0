#include "tests/backend/own_masks.h"

#include <math.h>

#include "host/verify/cases/values.h"

typedef struct {
    lyre_case *c;
    lyre_values values;
} outcome;

static bool run_both_passes(lyre_device *device, const lyre_shape *shape, outcome *result,
                            lyre_error *error) {
    result->c = lyre_case_create(device, &lyre_attention_case, shape, error);
    if (!result->c)
        return false;
    lyre_case_queue(result->c, LYRE_FORWARD);
    lyre_case_queue(result->c, LYRE_BACKWARD);
    return lyre_case_read_all(result->c, &result->values, error);
}

static const double *values_of(const outcome *result, const char *name) {
    return result->values.of[lyre_case_find(result->c, name) - result->c->tensors];
}

/* out = p v and d_v = p' d_out, so each column has out . d_out = v . d_v if both passes use one p.
 * bfloat16's roundings put them about 2^-8 apart, and unrelated masks sqrt(2 rate). */
static bool passes_share_masks(const outcome *result, lyre_error *error) {
    const double *out = values_of(result, "out");
    const double *d_out = values_of(result, "d_out");
    const double *qkv = values_of(result, "qkv");
    const double *d_qkv = values_of(result, "d_qkv");
    size_t hidden = result->c->shape.hidden;
    size_t tokens = lyre_shape_tokens(&result->c->shape);
    double difference_squares = 0;
    double squares = 0;
    for (size_t column = 0; column < hidden; column++) {
        double by_forward = 0;
        double by_backward = 0;
        for (size_t row = 0; row < tokens; row++) {
            size_t value = (3 * row + 2) * hidden + column;
            by_forward += out[row * hidden + column] * d_out[row * hidden + column];
            by_backward += qkv[value] * d_qkv[value];
        }
        difference_squares += pow(by_forward - by_backward, 2);
        squares += pow(by_forward, 2);
    }
    double distance = sqrt(difference_squares / squares);
    return distance <= 0x1p-5 ||
           lyre_fail(error, "backward's masks are not forward's: off by %.2e", distance);
}

/* With independent values, dropout adds noise of rate / (1 - rate) times the output's energy, and
 * uncorrelated with it. A missing 1 / (1 - rate) would show as a slope of 1 - rate. */
static bool drops_at_the_rate(const outcome *dropped, const outcome *plain, lyre_error *error) {
    const double *with = values_of(dropped, "out");
    const double *without = values_of(plain, "out");
    const lyre_shape *shape = &dropped->c->shape;
    double products = 0;
    double squares = 0;
    double noise = 0;
    for (size_t i = 0; i < (size_t)lyre_shape_tokens(shape) * shape->hidden; i++) {
        products += with[i] * without[i];
        squares += pow(without[i], 2);
        noise += pow(with[i] - without[i], 2);
    }
    double slope = products / squares;
    double rate = noise / (noise + squares);
    return (fabs(slope - 1) <= shape->dropout / 2 &&
            fabs(rate - shape->dropout) <= shape->dropout / 3) ||
           lyre_fail(error, "a rate of %.2f looks like %.3f, and scales the output by %.3f",
                     shape->dropout, rate, slope);
}

bool check_own_masks(lyre_device *device, const lyre_shape *shape, lyre_error *error) {
    lyre_shape no_dropout = *shape;
    no_dropout.dropout = 0;
    outcome dropped = {0};
    outcome plain = {0};
    bool ok = run_both_passes(device, shape, &dropped, error) &&
              run_both_passes(device, &no_dropout, &plain, error) &&
              drops_at_the_rate(&dropped, &plain, error) && passes_share_masks(&dropped, error);
    lyre_values_free(&dropped.values);
    lyre_values_free(&plain.values);
    lyre_case_free(dropped.c);
    lyre_case_free(plain.c);
    return ok;
}
