// With g = d_out gain, the input's gradient is
//     (g - mean(g) - normal mean(g normal)) inverse_deviation.
// One block stays on each multiprocessor. A warp takes a row at a time, and keeps its share of the
// three parameter gradients in registers; the block adds its warps' shares once, at the end.
#include "cuda/kernels/norm_backward.cuh"

#include <algorithm>

#include "cuda/kernels/kernels.cuh"
#include "cuda/kernels/rows.cuh"

namespace lyre {
namespace {

enum { gain_sum, shift_sum, bias_sum, sum_count };

constexpr int warps = 8, threads = warps * warp_lanes;

// The sums leave room for no more warps, so each loads its next row before it works on this one.
// Float rows are too large to hold two of.
template <class T>
constexpr bool loads_ahead = sizeof(T) == 2;

// A load from global memory would have to wait behind the next row's.
__device__ __forceinline__ float *shared_gain() {
    return shared_memory<float>();
}

template <class T, int Chunks>
struct LoadedRow {
    Packed<T> d_out[Chunks], normal[Chunks];
    float inverse_deviation;
    uint32_t key;

    __device__ __forceinline__ void load(const NormBackward &op, int row) {
        if (row >= op.rows)
            return;
#pragma unroll
        for (int c = 0; c < Chunks; c++) {
            d_out[c] = load_from_row<T>(op.d_out, row, op.hidden, c);
            normal[c] = load_from_row<T>(op.normal, row, op.hidden, c);
        }
        inverse_deviation = op.norm.inverse_deviation[row];
        key = RowMask::load_key(op.dropout, op.row_keys, row);
    }
};

template <class T, int Chunks>
__device__ __forceinline__ void backward_row(const NormBackward &op, int row, const RowMask &mask,
                                             const LoadedRow<T, Chunks> &loaded,
                                             Chunk (&sums)[sum_count][Chunks]) {

    Chunk g[Chunks];
    float mean = 0, projection = 0;
#pragma unroll
    for (int c = 0; c < Chunks; c++) {
        Chunk d_out = unpack(loaded.d_out[c]), normal = unpack(loaded.normal[c]);
        Chunk gain = load_parameter(shared_gain(), op.hidden, c);
        if (op.dropout_on_output)
            mask.apply(d_out, c);
        sums[shift_sum][c] += d_out;
#pragma unroll
        for (int i = 0; i < chunk_size; i++) {
            sums[gain_sum][c][i] += d_out[i] * normal[i];
            g[c][i] = d_out[i] * gain[i];
            mean += g[c][i];
            projection += g[c][i] * normal[i];
        }
    }
    float per_element = 1.0F / static_cast<float>(op.hidden);
    mean = warp_sum(mean) * per_element;
    projection = warp_sum(projection) * per_element;
#pragma unroll
    for (int c = 0; c < Chunks; c++) {
        Chunk normal = unpack(loaded.normal[c]);
#pragma unroll
        for (int i = 0; i < chunk_size; i++)
            g[c][i] = (g[c][i] - mean - normal[i] * projection) * loaded.inverse_deviation;
        if (op.d_residual)
            store_in_row<T>(op.d_residual, row, op.hidden, c, g[c]);
        if (!op.dropout_on_output)
            mask.apply(g[c], c);
        store_in_row<T>(op.normal, row, op.hidden, c, g[c]);
        sums[bias_sum][c] += g[c];
    }
}

template <int Chunks>
__device__ __forceinline__ void store_block_sum(const Chunk (&sum)[Chunks], int hidden,
                                                float *partial) {
    float *by_warp = shared_gain() + hidden; // [warps, hidden]
#pragma unroll
    for (int c = 0; c < Chunks; c++)
        store_in_row<float>(by_warp, warp_index(), hidden, c, sum[c]);
    __syncthreads();
    for (int column = threadIdx.x; column < hidden; column += threads) {
        float total = 0;
#pragma unroll
        for (int warp = 0; warp < warps; warp++)
            total += by_warp[warp * hidden + column];
        partial[column] = total;
    }
    __syncthreads();
}

// partials is [blocks, sum_count, hidden].
template <class T, int Chunks>
__global__ void __launch_bounds__(threads, 1)
    norm_backward_kernel(NormBackward op, float *partials) {
    const int stride = static_cast<int>(gridDim.x) * warps;
    int row = warp_index() * static_cast<int>(gridDim.x) + static_cast<int>(blockIdx.x);
    Chunk sums[sum_count][Chunks] = {};
    LoadedRow<T, Chunks> next{};
    next.load(op, row);
    lyre_dropout_draw draw = RowMask::load_draw(op.dropout, op.inputs);
    if (int column = static_cast<int>(threadIdx.x) * chunk_size; column < op.hidden)
        store_chunk<float>(shared_gain(), column, load_chunk<float>(op.norm.gain, column));
    __syncthreads();
    for (; row < op.rows; row += stride) {
        LoadedRow<T, Chunks> current = next;
        if constexpr (loads_ahead<T>)
            next.load(op, row + stride);
        backward_row(op, row, RowMask(op.dropout, draw, current.key), current, sums);
        if constexpr (!loads_ahead<T>)
            next.load(op, row + stride);
    }
#pragma unroll
    for (int sum = 0; sum < sum_count; sum++)
        store_block_sum(sums[sum], op.hidden,
                        partials + element_index(blockIdx.x * sum_count + sum, op.hidden, 0));
}

} // namespace

void norm_backward(Context &context, const NormBackward &op) {
    with_row_shape(context, op.hidden, [&](auto shape) {
        using T = typename decltype(shape)::Element;
        constexpr int chunks = decltype(shape)::chunks;
        int blocks = std::min(context.multiprocessors, ceil_div(op.rows, warps));
        float *partials = context.scratch<float>(size_t{sum_count} * blocks * op.hidden);
        launch(context, "norm_backward",
               {dim3(blocks), threads, sizeof(float) * (1 + warps) * op.hidden},
               norm_backward_kernel<T, chunks>, op, partials);
        sum_partials(context, partials, blocks, op.hidden,
                     ThreeGradients{{op.norm.d_gain, op.norm.d_shift, op.d_bias}}, op.accumulate);
    });
}

} // namespace lyre
