/* Elementary functions and loops over one row, written so that compilers vectorise them. */
#ifndef LYRE_HOST_CPU_VECTORS_H
#define LYRE_HOST_CPU_VECTORS_H

#include <math.h>

#include "host/cpu/tasks.h"

/* e^x for x <= 0, to one part in 10^7. It is zero below -87, and keeps NaN. */
CPU_INLINE float cpu_exp(float x) {
    /* x = n ln 2 + r. Adding 1.5 * 2^23 rounds n and leaves it in the low bits. */
    const float rounder = 12582912.0F;
    union {
        float value;
        uint32_t bits;
    } power = {x * 1.44269504F + rounder};
    float n = power.value - rounder;
    float r = x - n * 0.693359375F + n * 2.12194440e-4F; /* the first product is exact */
    power.bits = (power.bits + 127) << 23;

    float series = 1.0F / 720 + r * (1.0F / 5040);
    series = 1.0F / 120 + r * series;
    series = 1.0F / 24 + r * series;
    series = 1.0F / 6 + r * series;
    series = 0.5F + r * series;
    series = 1 + r * series;
    series = 1 + r * series;
    return x < -87 ? 0 : series * power.value;
}

CPU_INLINE float cpu_bell(float z) {
    return cpu_exp(-0.5F * z * z);
}

/* (1 + erf(z / sqrt 2)) / 2, given cpu_bell(z). The tail is the bell times a polynomial, a minimax
 * fit that is good to 1e-8. Its variable is zero at z = 0, where rounding would cost most. */
CPU_INLINE float cpu_normal_below(float z, float bell) {
    float u = fabsf(z) / (fabsf(z) + 3);
    float series = 0.0644487739F + u * 0.0339192078F;
    series = -0.161467448F + u * series;
    series = -0.286425829F + u * series;
    series = 1.0531131F + u * series;
    series = -1.1968255F + u * series;
    float tail = bell * (0.5F + u * series);
    return z < 0 ? tail : 1 - tail;
}

/* `out` may equal `a` or `b`. */
CPU_INLINE void cpu_add(float *out, const float *a, const float *b, int count) {
#pragma omp simd
    for (int i = 0; i < count; i++)
        out[i] = a[i] + b[i];
}

CPU_INLINE void cpu_add_scaled(float *out, const float *in, float factor, int count) {
#pragma omp simd
    for (int i = 0; i < count; i++)
        out[i] += factor * in[i];
}

/* `out` may equal `in`. */
CPU_INLINE void cpu_scale(float *out, const float *in, float factor, int count) {
#pragma omp simd
    for (int i = 0; i < count; i++)
        out[i] = factor * in[i];
}

/* Reductions run in this many separate lanes, whatever the vector width, and so in one order.
 * Their counts are multiples of it. */
enum { CPU_LANES = 32 };

CPU_INLINE float cpu_sum_lanes(float lanes[CPU_LANES]) {
#pragma GCC unroll 5
    for (int half = CPU_LANES / 2; half > 0; half /= 2)
        cpu_add(lanes, lanes, lanes + half, half);
    return lanes[0];
}

CPU_INLINE float cpu_sum(const float *values, int count) {
    float lanes[CPU_LANES] = {0};
    for (int i = 0; i < count; i += CPU_LANES)
        cpu_add(lanes, lanes, values + i, CPU_LANES);
    return cpu_sum_lanes(lanes);
}

CPU_INLINE float cpu_dot(const float *a, const float *b, int count) {
    float lanes[CPU_LANES] = {0};
    for (const float *end = a + count; a < end; a += CPU_LANES, b += CPU_LANES) {
#pragma omp simd
        for (int lane = 0; lane < CPU_LANES; lane++)
            lanes[lane] += a[lane] * b[lane];
    }
    return cpu_sum_lanes(lanes);
}

CPU_INLINE void cpu_keep_larger(float *largest, const float *values, int count) {
#pragma omp simd
    for (int i = 0; i < count; i++)
        largest[i] = values[i] > largest[i] ? values[i] : largest[i];
}

CPU_INLINE float cpu_largest(const float *values, int count) {
    float lanes[CPU_LANES];
    for (int lane = 0; lane < CPU_LANES; lane++)
        lanes[lane] = -INFINITY;
    for (int i = 0; i < count; i += CPU_LANES)
        cpu_keep_larger(lanes, values + i, CPU_LANES);
#pragma GCC unroll 5
    for (int half = CPU_LANES / 2; half > 0; half /= 2)
        cpu_keep_larger(lanes, lanes + half, half);
    return lanes[0];
}

#endif
