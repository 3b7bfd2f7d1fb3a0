/* The cases of the operations from the songs' first rows to the loss. */
#include <math.h>

#include "host/verify/cases/build.h"

static void build_first_rows(lyre_case *c) {
    size_t rows = c->shape.rows;
    size_t songs = c->shape.songs;
    size_t hidden = c->shape.hidden;
    lyre_first_rows *gather = &c->arguments.first_rows.gather;
    lyre_first_rows *scatter = &c->arguments.first_rows.scatter;
    *gather = *scatter = (lyre_first_rows){lyre_case_add_batch(c), .hidden = c->shape.hidden};
    gather->all = LYRE_TENSOR(c, "all", ELEMENT, rows, hidden, LYRE_FORWARD_READS, .deviation = 1,
                              .touched = songs * hidden);
    gather->firsts = LYRE_TENSOR(c, "firsts", ELEMENT, songs, hidden, LYRE_FORWARD_WRITES);
    scatter->all = LYRE_TENSOR(c, "d_all", ELEMENT, rows, hidden, LYRE_BACKWARD_UPDATES,
                               .deviation = 1, .touched = songs * hidden);
    scatter->firsts =
        LYRE_TENSOR(c, "d_firsts", ELEMENT, songs, hidden, LYRE_BACKWARD_READS, .deviation = 1);
}

static void gather_first_rows(lyre_case *c) {
    c->device->ops->gather_first_rows(c->device, &c->arguments.first_rows.gather);
}

static void scatter_first_rows(lyre_case *c) {
    c->device->ops->scatter_first_rows(c->device, &c->arguments.first_rows.scatter);
}

const lyre_operation lyre_first_rows_case = {
    "first_rows", {NULL}, build_first_rows, {gather_first_rows, scatter_first_rows}};

static void build_classifier(lyre_case *c) {
    const lyre_shape *shape = &c->shape;
    int songs = shape->songs;
    int hidden = shape->hidden;
    int classes = shape->classes;
    lyre_classifier *op = &c->arguments.classifier;
    *op = (lyre_classifier){.batch = lyre_case_add_batch(c),
                            .hidden = hidden,
                            .classes = classes,
                            .activation = shape->bert ? LYRE_TANH : LYRE_RELU,
                            .dropout = lyre_case_dropout(c),
                            .accumulate = shape->accumulate};
    op->in = LYRE_TENSOR(c, "in", ELEMENT, songs, hidden, LYRE_BOTH_READ, .deviation = 1);
    op->weight = LYRE_TENSOR(c, "weight", FLOAT, classes, hidden, LYRE_BOTH_READ,
                             .deviation = 1 / sqrtf((float)hidden));
    op->bias = LYRE_TENSOR(c, "bias", FLOAT, 1, classes, LYRE_FORWARD_READS, .deviation = 1);
    op->logits = LYRE_TENSOR(c, "logits", FLOAT, songs, classes, LYRE_FORWARD_WRITES);
    if (shape->forward_only)
        return;
    op->d_logits =
        LYRE_TENSOR(c, "d_logits", FLOAT, songs, classes, LYRE_BACKWARD_READS, .deviation = 1);
    op->d_in = LYRE_TENSOR(c, "d_in", ELEMENT, songs, hidden, LYRE_BACKWARD_WRITES);
    op->d_weight = lyre_case_add_gradient(c, "d_weight", classes, hidden);
    op->d_bias = lyre_case_add_gradient(c, "d_bias", 1, classes);
}

static void classifier_forward(lyre_case *c) {
    c->device->ops->classifier_forward(c->device, &c->arguments.classifier);
}

static void classifier_backward(lyre_case *c) {
    c->device->ops->classifier_backward(c->device, &c->arguments.classifier);
}

const lyre_operation lyre_classifier_case = {
    "classifier", {NULL}, build_classifier, {classifier_forward, classifier_backward}};

static void build_cross_entropy(lyre_case *c) {
    const lyre_shape *shape = &c->shape;
    lyre_cross_entropy *op = &c->arguments.cross_entropy;
    *op = (lyre_cross_entropy){lyre_case_add_batch(c), shape->classes,
                               .accumulate = shape->accumulate};
    /* The exponential of such logits overflows unless their largest is taken off first. */
    op->logits = LYRE_TENSOR(c, "logits", FLOAT, shape->songs, shape->classes, LYRE_FORWARD_READS,
                             .mean = 90, .deviation = 2);
    op->d_logits =
        LYRE_TENSOR(c, "d_logits", FLOAT, shape->songs, shape->classes, LYRE_FORWARD_WRITES);
    op->results = lyre_case_add_results(c, shape->accumulate ? 0.5 : NAN);
}

static void run_cross_entropy(lyre_case *c) {
    c->device->ops->cross_entropy(c->device, &c->arguments.cross_entropy);
}

const lyre_operation lyre_cross_entropy_case = {
    "cross_entropy", {NULL}, build_cross_entropy, {run_cross_entropy}};
