/* The cases of attention, in full and for first rows alone. */
#include <math.h>

#include "core/numbers.h"
#include "host/verify/cases/build.h"

/* A [rows, width] tensor whose filler rows are zero. */
static void *add_rows(lyre_case *c, const char *name, size_t width, unsigned use, float deviation) {
    size_t rows = c->shape.rows;
    return LYRE_TENSOR(c, name, ELEMENT, rows, width, use, .deviation = deviation,
                       .zero_from = lyre_shape_tokens(&c->shape) * width, .zero_to = rows * width);
}

static void build_attention(lyre_case *c) {
    const lyre_shape *shape = &c->shape;
    size_t hidden = shape->hidden;
    lyre_attention *op = &c->arguments.attention;
    *op = (lyre_attention){lyre_case_add_batch(c), shape->heads, shape->hidden / shape->heads,
                           lyre_case_dropout(c), .accumulate = shape->accumulate};
    /* Scores then have a deviation near 2, so that the running maximum moves between tiles. */
    op->qkv =
        LYRE_TENSOR(c, "qkv", ELEMENT, shape->rows, 3 * hidden, LYRE_BOTH_READ, .deviation = 1.4F);
    op->out = add_rows(c, "out", hidden, LYRE_FORWARD_WRITES | LYRE_BACKWARD_READS, 0);

    double pairs = 0;
    for (int song = 0; song < shape->songs; song++)
        pairs += (double)shape->lengths[song] * shape->lengths[song];
    c->flops[LYRE_FORWARD] = 4 * pairs * shape->hidden;
    c->flops[LYRE_BACKWARD] = 10 * pairs * shape->hidden; /* as FlashAttention's papers count */
    if (shape->forward_only)
        return;

    size_t saved_bytes = c->device->ops->attention_saved_bytes(c->device, shape->rows, shape->heads,
                                                               shape->max_length);
    op->saved = LYRE_TENSOR(c, "saved", FLOAT, 1, lyre_round_up(saved_bytes, 4) / 4,
                            LYRE_FORWARD_WRITES | LYRE_BACKWARD_READS | LYRE_OPAQUE,
                            .touched = (size_t)shape->rows * shape->heads);
    op->d_out = add_rows(c, "d_out", hidden, LYRE_BACKWARD_READS, 1);
    op->d_qkv = add_rows(c, "d_qkv", 3 * hidden, LYRE_BACKWARD_WRITES, 0);
    op->d_bias = LYRE_TENSOR(c, "d_bias", FLOAT, 3, hidden, LYRE_BACKWARD_WRITES,
                             .deviation = shape->accumulate ? 1 : 0, .zero_from = hidden,
                             .zero_to = 2 * hidden);
    if (shape->accumulate)
        lyre_case_fill(c, "d_bias", hidden, 2 * hidden, &(double){0}, 1);
}

static void attention_forward(lyre_case *c) {
    c->device->ops->attention_forward(c->device, &c->arguments.attention);
}

static void attention_backward(lyre_case *c) {
    c->device->ops->attention_backward(c->device, &c->arguments.attention);
}

const lyre_operation lyre_attention_case = {"attention",
                                            {"attention", "forward_rows", "query_rows", "key_rows"},
                                            build_attention,
                                            {attention_forward, attention_backward}};

static void build_first_row_attention(lyre_case *c) {
    const lyre_shape *shape = &c->shape;
    size_t hidden = shape->hidden;
    size_t songs = shape->songs;
    size_t probes = songs * shape->heads;
    float unit = 1 / sqrtf((float)shape->heads);
    lyre_first_row_attention *op = &c->arguments.first_row_attention;
    *op = (lyre_first_row_attention){lyre_case_add_batch(c), shape->heads,
                                     shape->hidden / shape->heads, lyre_case_dropout(c),
                                     .accumulate = shape->accumulate};
    op->x = LYRE_TENSOR(c, "x", ELEMENT, shape->rows, hidden, LYRE_BOTH_READ, .deviation = 1);
    op->probe =
        LYRE_TENSOR(c, "probe", ELEMENT, probes, hidden, LYRE_BOTH_READ, .deviation = 2 * unit);
    op->value_bias = LYRE_TENSOR(c, "value_bias", FLOAT, 1, hidden, LYRE_BOTH_READ, .deviation = 1);
    op->weights = LYRE_TENSOR(c, "weights", FLOAT, shape->rows, LYRE_MAX_HEADS,
                              LYRE_FORWARD_WRITES | LYRE_BACKWARD_READS | LYRE_OPAQUE);
    op->pooled = LYRE_TENSOR(c, "pooled", ELEMENT, probes, hidden, LYRE_FORWARD_WRITES);
    op->out = LYRE_TENSOR(c, "out", ELEMENT, songs, hidden, LYRE_FORWARD_WRITES);
    c->flops[LYRE_FORWARD] = 4.0 * lyre_shape_tokens(shape) * shape->heads * shape->hidden;
    c->flops[LYRE_BACKWARD] = 2 * c->flops[LYRE_FORWARD];
    if (shape->forward_only)
        return;
    op->d_pooled =
        LYRE_TENSOR(c, "d_pooled", ELEMENT, probes, hidden, LYRE_BACKWARD_READS, .deviation = unit);
    op->d_out =
        LYRE_TENSOR(c, "d_out", ELEMENT, songs, hidden, LYRE_BACKWARD_READS, .deviation = 1);
    op->d_probe = LYRE_TENSOR(c, "d_probe", ELEMENT, probes, hidden, LYRE_BACKWARD_WRITES);
    op->d_x = add_rows(c, "d_x", hidden, LYRE_BACKWARD_WRITES, 0);
    op->d_value_bias = lyre_case_add_gradient(c, "d_value_bias", 1, hidden);
}

static void first_row_attention_forward(lyre_case *c) {
    c->device->ops->first_row_attention_forward(c->device, &c->arguments.first_row_attention);
}

static void first_row_attention_backward(lyre_case *c) {
    c->device->ops->first_row_attention_backward(c->device, &c->arguments.first_row_attention);
}

const lyre_operation lyre_first_row_attention_case = {
    "first_row_attention",
    {NULL},
    build_first_row_attention,
    {first_row_attention_forward, first_row_attention_backward}};
