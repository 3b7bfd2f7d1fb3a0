// GELU in its erf form, with its slope.
#pragma once

#include "cuda/ptx.cuh"

namespace lyre {

struct Gelu {
    float value, slope;
};

// The normal tail by Abramowitz and Stegun 26.2.17, good to 7.5e-8. It is the density times a
// polynomial, so the value and the slope share one exponential.
__device__ __forceinline__ Gelu gelu(float z) {
    constexpr float log2_of_peak_density = -1.3257480647F;
    float density = fast_exp2(fmaf(z * z, -0.7213475204F, log2_of_peak_density));
    float t = fast_reciprocal(fmaf(fabsf(z), 0.2316419F, 1.0F));
    float series = fmaf(t, 1.330274429F, -1.821255978F);
    series = fmaf(t, series, 1.781477937F);
    series = fmaf(t, series, -0.356563782F);
    series = fmaf(t, series, 0.319381530F);
    float tail = density * (t * series);
    float below = z < 0 ? tail : 1.0F - tail;
    return {z * below, fmaf(z, density, below)};
}

} // namespace lyre
