// Two bfloat16 values in one register, the first in the low half.
#pragma once

#include <cstdint>
#include <cstring>
#include <cuda_bf16.h>

namespace lyre {

__device__ __forceinline__ uint32_t pack_bf16(float first, float second) {
    __nv_bfloat162_raw pair = __floats2bfloat162_rn(first, second);
    uint32_t bits;
    memcpy(&bits, &pair, sizeof bits);
    return bits;
}

__device__ __forceinline__ float2 unpack_bf16(uint32_t bits) {
    return {__uint_as_float(bits << 16), __uint_as_float(bits & 0xFFFF0000U)};
}

} // namespace lyre
