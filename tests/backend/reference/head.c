#include <math.h>

#include "tests/backend/reference/reference.h"

static double *first_row(const mirror *m, const lyre_first_rows *op, int song) {
    return at(m, op->all) + (int)at(m, op->batch.offsets)[song] * op->hidden;
}

void reference_gather(mirror *m) {
    const lyre_first_rows *op = &m->c->arguments.first_rows.gather;
    for (int song = 0; song < op->batch.songs; song++)
        memcpy(at(m, op->firsts) + song * op->hidden, first_row(m, op, song),
               op->hidden * sizeof(double));
}

void reference_scatter(mirror *m) {
    const lyre_first_rows *op = &m->c->arguments.first_rows.scatter;
    const double *firsts = at(m, op->firsts);
    for (int song = 0; song < op->batch.songs; song++) {
        double *row = first_row(m, op, song);
        for (int j = 0; j < op->hidden; j++)
            row[j] = stored(m, row[j] + firsts[song * op->hidden + j]);
    }
}

/* dropout(activation(in)) for one song, and its slope. */
static void activate(const mirror *m, int song, double *features, double *slopes) {
    const lyre_classifier *op = &m->c->arguments.classifier;
    const double *in = at(m, op->in) + song * op->hidden;
    dropout_factors(m, op->dropout, at(m, op->batch.song_keys)[song], 0, op->hidden, slopes);
    for (int j = 0; j < op->hidden; j++) {
        double active = stored(m, op->activation == LYRE_TANH ? tanh(in[j]) : fmax(in[j], 0));
        features[j] = stored(m, active * slopes[j]);
        slopes[j] *= op->activation == LYRE_TANH ? 1 - active * active : in[j] > 0;
    }
}

void reference_classifier_forward(mirror *m) {
    const lyre_classifier *op = &m->c->arguments.classifier;
    const double *weight = at(m, op->weight);
    for (int song = 0; song < op->batch.songs; song++) {
        double features[LYRE_MAX_HIDDEN];
        double slopes[LYRE_MAX_HIDDEN];
        activate(m, song, features, slopes);
        for (int label = 0; label < op->classes; label++) {
            double sum = at(m, op->bias)[label];
            for (int j = 0; j < op->hidden; j++)
                sum += features[j] * weight[label * op->hidden + j];
            at(m, op->logits)[song * op->classes + label] = sum;
        }
    }
}

void reference_classifier_backward(mirror *m) {
    const lyre_classifier *op = &m->c->arguments.classifier;
    const double *weight = at(m, op->weight);
    double *d_weight = gradient_at(m, op->d_weight, op->classes * op->hidden);
    double *d_bias = gradient_at(m, op->d_bias, op->classes);
    for (int song = 0; song < op->batch.songs; song++) {
        const double *d_logits = at(m, op->d_logits) + song * op->classes;
        double *d_in = at(m, op->d_in) + song * op->hidden;
        double features[LYRE_MAX_HIDDEN];
        double slopes[LYRE_MAX_HIDDEN];
        activate(m, song, features, slopes);
        for (int label = 0; label < op->classes; label++)
            d_bias[label] += d_logits[label];
        for (int j = 0; j < op->hidden; j++) {
            double d_feature = 0;
            for (int label = 0; label < op->classes; label++) {
                d_feature += d_logits[label] * weight[label * op->hidden + j];
                d_weight[label * op->hidden + j] += d_logits[label] * features[j];
            }
            d_in[j] = stored(m, stored(m, d_feature) * slopes[j]);
        }
    }
}

void reference_cross_entropy(mirror *m) {
    const lyre_cross_entropy *op = &m->c->arguments.cross_entropy;
    double weight = m->c->inputs.loss_weight;
    double *loss = at(m, op->results);
    if (!op->accumulate)
        *loss = 0;
    for (int song = 0; song < op->batch.songs; song++) {
        const double *logits = at(m, op->logits) + song * op->classes;
        double *d_logits = at(m, op->d_logits) + song * op->classes;
        int answer = (int)at(m, op->batch.labels)[song];
        double sum = 0;
        for (int label = 0; label < op->classes; label++)
            sum += exp(logits[label]);
        *loss += weight * (log(sum) - logits[answer]);
        for (int label = 0; label < op->classes; label++)
            d_logits[label] = weight * (exp(logits[label]) / sum - (label == answer));
    }
}
