// Eight consecutive elements: the unit in which memory-bound kernels move float and bfloat16
// tensors, with 16-byte accesses. Arithmetic is always in float.
#pragma once

#include <cmath>
#include <cstddef>

#include "cuda/kernels/grid.cuh"
#include "cuda/kernels/pack.cuh"
#include "cuda/ptx.cuh"

namespace lyre {

using bfloat16 = __nv_bfloat16;

constexpr int warp_lanes = 32;
constexpr unsigned whole_warp = 0xFFFFFFFFU;
constexpr int chunk_size = 8;

// Picks the instance of a kernel for the device's precision.
template <class Kernel>
Kernel by_precision(const Context &context, Kernel for_float, Kernel for_bfloat16) {
    return context.precision == LYRE_BF16 ? for_bfloat16 : for_float;
}

__device__ __forceinline__ int lane_index() {
    return static_cast<int>(threadIdx.x % warp_lanes);
}

__device__ __forceinline__ int warp_index() {
    return static_cast<int>(threadIdx.x / warp_lanes);
}

template <class T>
__device__ __forceinline__ T warp_sum(T value) {
#pragma unroll
    for (int distance = warp_lanes / 2; distance > 0; distance /= 2)
        value += __shfl_xor_sync(whole_warp, value, distance);
    return value;
}

__device__ __forceinline__ float warp_max(float value) {
#pragma unroll
    for (int distance = warp_lanes / 2; distance > 0; distance /= 2)
        value = fmaxf(value, __shfl_xor_sync(whole_warp, value, distance));
    return value;
}

// The sum of one value a warp, valid in thread 0. It takes a T of shared memory for each warp.
template <class T>
__device__ __forceinline__ T sum_of_warps(T value) {
    T *by_warp = shared_memory<T>();
    if (lane_index() == 0)
        by_warp[warp_index()] = value;
    __syncthreads();
    T sum = 0;
    for (unsigned warp = 0; threadIdx.x == 0 && warp < blockDim.x / warp_lanes; warp++)
        sum += by_warp[warp];
    return sum;
}

struct Chunk {
    float at[chunk_size];

    __device__ __forceinline__ float &operator[](int i) {
        return at[i];
    }
    __device__ __forceinline__ float operator[](int i) const {
        return at[i];
    }
    __device__ __forceinline__ void operator+=(const Chunk &other) {
#pragma unroll
        for (int i = 0; i < chunk_size; i++)
            at[i] += other[i];
    }
};

// A chunk as memory holds it. Loads stay in this form until needed: bfloat16 then takes half the
// registers, and nothing waits for the load.
template <class T>
struct Packed;

template <>
struct Packed<float> {
    float4 low, high;
};

template <>
struct Packed<bfloat16> {
    uint4 pairs;
};

__device__ __forceinline__ Chunk unpack(const Packed<float> &packed) {
    const float4 &a = packed.low, &b = packed.high;
    return {{a.x, a.y, a.z, a.w, b.x, b.y, b.z, b.w}};
}

__device__ __forceinline__ Chunk unpack(const Packed<bfloat16> &packed) {
    const uint32_t pairs[] = {packed.pairs.x, packed.pairs.y, packed.pairs.z, packed.pairs.w};
    Chunk chunk;
#pragma unroll
    for (int i = 0; i < chunk_size; i++)
        chunk[i] = i % 2 ? unpack_bf16(pairs[i / 2]).y : unpack_bf16(pairs[i / 2]).x;
    return chunk;
}

// `index` counts elements of T. Where `valid` is false nothing is read, and the result is zeros.
template <class T>
__device__ __forceinline__ Packed<T> load_packed(const void *tensor, size_t index,
                                                 bool valid = true) {
    Packed<T> packed{};
    if (valid)
        packed = *reinterpret_cast<const Packed<T> *>(static_cast<const T *>(tensor) + index);
    return packed;
}

template <class T>
__device__ __forceinline__ Chunk load_chunk(const void *tensor, size_t index, bool valid = true) {
    return unpack(load_packed<T>(tensor, index, valid));
}

template <class T>
__device__ __forceinline__ void store_chunk(void *tensor, size_t index, const Chunk &c) {
    T *to = static_cast<T *>(tensor) + index;
    if constexpr (sizeof(T) == sizeof(float)) {
        reinterpret_cast<float4 *>(to)[0] = {c[0], c[1], c[2], c[3]};
        reinterpret_cast<float4 *>(to)[1] = {c[4], c[5], c[6], c[7]};
    } else {
        *reinterpret_cast<uint4 *>(to) = {pack_bf16(c[0], c[1]), pack_bf16(c[2], c[3]),
                                          pack_bf16(c[4], c[5]), pack_bf16(c[6], c[7])};
    }
}

template <class T>
__device__ __forceinline__ float load_element(const void *tensor, size_t index) {
    return static_cast<float>(static_cast<const T *>(tensor)[index]);
}

template <class T>
__device__ __forceinline__ void store_element(void *tensor, size_t index, float value) {
    static_cast<T *>(tensor)[index] = static_cast<T>(value);
}

__device__ __forceinline__ size_t element_index(int row, int width, int column) {
    return static_cast<size_t>(row) * width + column;
}

// The sum of chunks 0 to count - 1, in order, with several loads in flight. index_of(i) says where
// chunk i lies in `tensor`, or is negative where it is to be left out.
template <class T, class IndexOf>
__device__ __forceinline__ Chunk sum_chunks(const void *tensor, int count, IndexOf index_of) {
    constexpr int in_flight = 16 / sizeof(T);
    Chunk sum{};
    for (int first = 0; first < count; first += in_flight) {
        // An index may itself be a load, which must not queue behind the chunks before it.
        ptrdiff_t indices[in_flight];
#pragma unroll
        for (int i = 0; i < in_flight; i++) {
            auto index = static_cast<ptrdiff_t>(index_of(min(first + i, count - 1)));
            indices[i] = first + i < count ? index : -1;
        }
        Packed<T> loaded[in_flight];
#pragma unroll
        for (int i = 0; i < in_flight; i++)
            loaded[i] = load_packed<T>(tensor, indices[i], indices[i] >= 0);
#pragma unroll
        for (int i = 0; i < in_flight; i++)
            sum += unpack(loaded[i]);
    }
    return sum;
}

} // namespace lyre
