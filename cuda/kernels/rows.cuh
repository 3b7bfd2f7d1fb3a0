// One row of the hidden size in a warp's registers, with LayerNorm and dropout on it.
// Lane l holds chunks l, l + 32, ..., so each access of the warp is contiguous. Chunks past the
// row's end hold zeros.
#pragma once

#include "cuda/kernels/vectors.cuh"

namespace lyre {

template <class T, int Chunks>
struct RowShape {
    using Element = T;
    static constexpr int chunks = Chunks; // a lane
};

// Calls body(RowShape) for the device's precision and the narrowest shape that holds `hidden`.
template <class Body>
void with_row_shape(const Context &context, int hidden, const Body &body) {
    auto with_element = [&](auto element) {
        using T = decltype(element);
        int chunks = ceil_div(hidden, warp_lanes * chunk_size);
        if (chunks <= 2)
            body(RowShape<T, 2>{});
        else if (chunks == 3)
            body(RowShape<T, 3>{});
        else
            body(RowShape<T, 4>{});
    };
    static_assert(LYRE_MAX_HIDDEN == 4 * warp_lanes * chunk_size);
    if (context.precision == LYRE_BF16)
        with_element(bfloat16{});
    else
        with_element(float{});
}

// Forward kernels give each warp one row. Small blocks even out the last wave.
constexpr int row_block_warps = 4, row_block_threads = row_block_warps * warp_lanes;

inline Grid row_grid(int rows) {
    return {dim3(ceil_div(rows, row_block_warps)), row_block_threads};
}

__device__ __forceinline__ int row_of_warp() {
    return static_cast<int>(blockIdx.x) * row_block_warps + warp_index();
}

__device__ __forceinline__ int chunk_column(int chunk) {
    return (chunk * warp_lanes + lane_index()) * chunk_size;
}

template <class T>
__device__ __forceinline__ Packed<T> load_from_row(const void *matrix, int row, int hidden,
                                                   int chunk) {
    int column = chunk_column(chunk);
    return load_packed<T>(matrix, element_index(row, hidden, column), column < hidden);
}

__device__ __forceinline__ Chunk load_parameter(const float *vector, int hidden, int chunk) {
    return unpack(load_from_row<float>(vector, 0, hidden, chunk));
}

template <class T>
__device__ __forceinline__ void store_in_row(void *matrix, int row, int hidden, int chunk,
                                             const Chunk &values) {
    int column = chunk_column(chunk);
    if (column < hidden)
        store_chunk<T>(matrix, element_index(row, hidden, column), values);
}

// A row's dropout mask. Lane l draws the row's word l, and lanes fetch their bytes by shuffles.
class RowMask {
  public:
    __device__ __forceinline__ RowMask(lyre_dropout dropout, lyre_dropout_draw draw,
                                       uint32_t row_key)
        : scale(lyre_dropout_scale(dropout)), active(dropout.threshold != 0) {
        if (active)
            word = lyre_keep_bits(draw, dropout, row_key, lane_index());
    }

    // Without dropout a caller need not pass inputs or keys.
    static __device__ __forceinline__ lyre_dropout_draw load_draw(lyre_dropout dropout,
                                                                  const lyre_step_inputs *inputs) {
        return dropout.threshold != 0 ? inputs->draw : lyre_dropout_draw{};
    }
    static __device__ __forceinline__ uint32_t load_key(lyre_dropout dropout,
                                                        const uint32_t *row_keys, int row) {
        return dropout.threshold != 0 ? row_keys[row] : 0;
    }

    __device__ __forceinline__ void apply(Chunk &values, int chunk) const {
        if (!active)
            return;
        int column = chunk_column(chunk);
        uint32_t keep = __shfl_sync(whole_warp, word, column / 32) >> (column % 32);
#pragma unroll
        for (int i = 0; i < chunk_size; i++)
            values[i] = keep & (1U << i) ? values[i] * scale : 0.0F;
    }

  private:
    float scale;
    bool active;
    uint32_t word = 0;
};

// Gives the row zero mean and unit variance, and keeps the factor where backward needs it.
template <int Chunks>
__device__ __forceinline__ void standardise(Chunk (&values)[Chunks], int row, int hidden,
                                            const lyre_norm &norm) {
    Chunk sums{};
#pragma unroll
    for (int c = 0; c < Chunks; c++)
        sums += values[c];
    float sum = 0, squares = 0;
#pragma unroll
    for (int i = 0; i < chunk_size; i++)
        sum += sums[i];
    float mean = warp_sum(sum) / static_cast<float>(hidden);
#pragma unroll
    for (int c = 0; c < Chunks; c++) {
        float centre = chunk_column(c) < hidden ? mean : 0.0F;
#pragma unroll
        for (int i = 0; i < chunk_size; i++) {
            values[c][i] -= centre;
            squares += values[c][i] * values[c][i];
        }
    }
    float factor = rsqrtf(warp_sum(squares) / static_cast<float>(hidden) + norm.epsilon);
    if (norm.inverse_deviation && lane_index() == 0)
        norm.inverse_deviation[row] = factor;
#pragma unroll
    for (int c = 0; c < Chunks; c++)
#pragma unroll
        for (int i = 0; i < chunk_size; i++)
            values[c][i] *= factor;
}

__device__ __forceinline__ Chunk scale_and_shift(const Chunk &normal, int hidden, int chunk,
                                                 const lyre_norm &norm) {
    Chunk gain = load_parameter(norm.gain, hidden, chunk);
    Chunk out = load_parameter(norm.shift, hidden, chunk);
#pragma unroll
    for (int i = 0; i < chunk_size; i++)
        out[i] += normal[i] * gain[i];
    return out;
}

} // namespace lyre
