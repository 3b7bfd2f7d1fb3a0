/* Softmax over one row of scores and its backward, shared by both kinds of attention.
 * A row has room for cpu_padded(length) floats. */
#ifndef LYRE_HOST_CPU_SOFTMAX_H
#define LYRE_HOST_CPU_SOFTMAX_H

#include "host/cpu/vectors.h"

CPU_INLINE int cpu_padded(int length) {
    return (length + CPU_LANES - 1) / CPU_LANES * CPU_LANES;
}

CPU_INLINE void cpu_pad(float *row, int length, float value) {
    for (int i = length; i < cpu_padded(length); i++)
        row[i] = value;
}

/* In place. The padding becomes zero. */
CPU_INLINE void cpu_softmax(float *row, int length) {
    int padded = cpu_padded(length);
    cpu_pad(row, length, -INFINITY);
    float largest = cpu_largest(row, padded);
#pragma omp simd
    for (int i = 0; i < padded; i++)
        row[i] = cpu_exp(row[i] - largest);
    cpu_scale(row, row, 1 / cpu_sum(row, padded), padded);
}

/* Turns the gradient of `weights` into that of the scores. Both paddings hold zeros. */
CPU_INLINE void cpu_softmax_backward(float *gradient, const float *weights, int length) {
    int padded = cpu_padded(length);
    float mean = cpu_dot(gradient, weights, padded);
#pragma omp simd
    for (int i = 0; i < padded; i++)
        gradient[i] = weights[i] * (gradient[i] - mean);
}

#endif
