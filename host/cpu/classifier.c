/* The head's activation, dropout and last product. A task owns a run of songs. */
#include <string.h>

#include "host/cpu/masks.h"
#include "host/cpu/vectors.h"

static float activate(lyre_activation activation, float value) {
    if (activation == LYRE_TANH)
        return tanhf(value);
    return value < 0 ? 0 : value; /* keeps NaN, which fmaxf would hide */
}

static float slope_at(lyre_activation activation, float value) {
    float activated = activate(activation, value);
    if (activation == LYRE_TANH)
        return 1 - activated * activated;
    return activated > 0 ? 1 : 0;
}

CPU_INLINE void drop(const lyre_classifier *op, const cpu_task *task, size_t song, float *values) {
    cpu_drop_hidden(task, op->batch.inputs, op->dropout, op->batch.song_keys, song, values,
                    op->hidden);
}

CPU_INLINE void features_of(const lyre_classifier *op, const cpu_task *task, size_t song,
                            float *features) {
    const float *in = (const float *)op->in + song * op->hidden;
    for (int i = 0; i < op->hidden; i++)
        features[i] = activate(op->activation, in[i]);
    drop(op, task, song, features);
}

CPU_INLINE void forward_songs(const lyre_classifier *op, const cpu_task *task) {
    float *features = task->scratch;
    cpu_range songs = cpu_share(task, op->batch.songs);
    for (size_t song = songs.begin; song < songs.end; song++) {
        float *logits = op->logits + song * op->classes;
        features_of(op, task, song, features);
        for (int label = 0; label < op->classes; label++) {
            const float *weight = op->weight + (size_t)label * op->hidden;
            logits[label] = cpu_dot(features, weight, op->hidden) + op->bias[label];
        }
    }
}
CPU_KERNEL(forward_songs);

/* The task's sums are d_weight and then d_bias. */
CPU_INLINE void backward_songs(const lyre_classifier *op, const cpu_task *task) {
    size_t hidden = op->hidden;
    float *features = task->scratch;
    float *d_features = features + hidden;
    float *d_bias = task->sums + op->classes * hidden;
    cpu_range songs = cpu_share(task, op->batch.songs);
    for (size_t song = songs.begin; song < songs.end; song++) {
        features_of(op, task, song, features);
        memset(d_features, 0, hidden * sizeof(float));
        for (int label = 0; label < op->classes; label++) {
            float d_logit = op->d_logits[song * op->classes + label];
            cpu_add_scaled(d_features, op->weight + label * hidden, d_logit, op->hidden);
            cpu_add_scaled(task->sums + label * hidden, features, d_logit, op->hidden);
            d_bias[label] += d_logit;
        }
        drop(op, task, song, d_features);
        const float *in = (const float *)op->in + song * hidden;
        float *d_in = (float *)op->d_in + song * hidden;
        for (size_t i = 0; i < hidden; i++)
            d_in[i] = d_features[i] * slope_at(op->activation, in[i]);
    }
}
CPU_KERNEL(backward_songs);

static cpu_plan plan_for(const cpu_state *cpu, const lyre_classifier *op) {
    size_t hidden = op->hidden;
    return (cpu_plan){.tasks = cpu_tasks_for(cpu, op->batch.songs * hidden), .scratch = 2 * hidden};
}

void lyre_cpu_classifier_forward(cpu_state *cpu, const lyre_classifier *op) {
    lyre_cpu_run(cpu, &forward_songs_kernel, op, plan_for(cpu, op));
}

void lyre_cpu_classifier_backward(cpu_state *cpu, const lyre_classifier *op) {
    size_t weights = (size_t)op->classes * op->hidden;
    cpu_plan plan = plan_for(cpu, op);
    plan.sums = weights + op->classes;
    lyre_cpu_run(cpu, &backward_songs_kernel, op, plan);
    lyre_cpu_total(cpu, 0, weights, op->d_weight, op->accumulate);
    lyre_cpu_total(cpu, weights, op->classes, op->d_bias, op->accumulate);
}
