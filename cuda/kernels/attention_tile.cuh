// A tile of one head's rows in shared memory, and its way in from global memory.
#pragma once

#include "cuda/context.cuh"
#include "cuda/kernels/pack.cuh"
#include "cuda/ptx.cuh"

namespace lyre {

// Rows are swizzled in 16-byte chunks, so that one chunk of eight consecutive rows covers all 32
// banks. For 64 bfloat16 columns this is also wgmma's panel.
template <class T, int Columns>
struct Tile {
    static constexpr int row_bytes = Columns * sizeof(T);
    static constexpr int chunks = row_bytes / 16, chunk_columns = 16 / sizeof(T);
    static constexpr bool is_bf16 = sizeof(T) == 2;
    char *start;

    __device__ static int offset(unsigned row, unsigned chunk) {
        unsigned swizzle = chunks >= 8 ? row % 8 : row / 2 % 4;
        return row * row_bytes + (chunk ^ swizzle) * 16;
    }
    // `rows` is a multiple of 8, which keeps the swizzle.
    __device__ Tile below(int rows) const {
        return {start + rows * row_bytes};
    }
    __device__ uint32_t address(int row, int chunk) const {
        return shared_address(start) + offset(row, chunk);
    }
    template <class As>
    __device__ As &at(unsigned row, unsigned column) const {
        return *reinterpret_cast<As *>(start + offset(row, column / chunk_columns) +
                                       column % chunk_columns * sizeof(T));
    }
    __device__ float2 pair(int row, int column) const {
        if constexpr (is_bf16)
            return unpack_bf16(at<uint32_t>(row, column));
        else
            return at<float2>(row, column);
    }
    __device__ void set_pair(int row, int column, float first, float second) const {
        if constexpr (is_bf16)
            at<uint32_t>(row, column) = pack_bf16(first, second);
        else
            at<float2>(row, column) = {first, second};
    }
};

// One uint4 or one word, or zeros where not `valid`. Before sm_80 the copy is an ordinary one.
template <bool Async, class Unit>
__device__ __forceinline__ void copy_in(Unit *to, const Unit *from, bool valid) {
    if constexpr (!Async)
        *to = valid ? *from : Unit{};
    else if constexpr (sizeof(Unit) == 16)
        copy_async_16(shared_address(to), from, valid);
    else
        copy_async_4(shared_address(to), from, valid);
}

// The whole block loads `Rows` rows. Those from `valid_rows` on, which is positive, become zeros.
template <int Rows, int Threads, class T, int Columns>
__device__ __forceinline__ void load_tile(Tile<T, Columns> tile, const T *from, int stride,
                                          int valid_rows) {
    using Shape = Tile<T, Columns>;
    constexpr int pass_rows = Threads / Shape::chunks;
    static_assert(Rows % pass_rows == 0 && pass_rows % 8 == 0);
    int row = threadIdx.x / Shape::chunks;
    int column = threadIdx.x % Shape::chunks * Shape::chunk_columns;
#pragma unroll
    for (int first = 0; first < Rows; first += pass_rows) {
        const T *source = from + (min(first + row, valid_rows - 1) * stride + column);
        copy_in<Shape::is_bf16>(&tile.below(first).template at<uint4>(row, column),
                                reinterpret_cast<const uint4 *>(source), first + row < valid_rows);
    }
}

} // namespace lyre
