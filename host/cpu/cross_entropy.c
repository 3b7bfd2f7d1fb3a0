/* The loss and the logits' gradient. There are so few logits that one thread does it, in double. */
#include <math.h>

#include "host/cpu/state.h"

static double log_sum_exp(const float *logits, int classes) {
    float largest = logits[0];
    for (int i = 1; i < classes; i++)
        largest = fmaxf(largest, logits[i]);
    double sum = 0;
    for (int i = 0; i < classes; i++)
        sum += exp((double)logits[i] - largest);
    return largest + log(sum);
}

void lyre_cpu_cross_entropy(cpu_state *cpu, const lyre_cross_entropy *op) {
    (void)cpu;
    double weight = op->batch.inputs->loss_weight;
    double loss = op->accumulate ? op->results->loss : 0;
    for (int song = 0; song < op->batch.songs; song++) {
        const float *logits = op->logits + (size_t)song * op->classes;
        float *d_logits = op->d_logits + (size_t)song * op->classes;
        int label = op->batch.labels[song];
        double normaliser = log_sum_exp(logits, op->classes);
        loss += weight * (normaliser - logits[label]);
        for (int i = 0; i < op->classes; i++)
            d_logits[i] = (float)(weight * (exp(logits[i] - normaliser) - (i == label)));
    }
    op->results->loss = (float)loss;
}
