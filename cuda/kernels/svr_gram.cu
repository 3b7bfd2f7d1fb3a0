// The lower triangle of X'X, for X[rows, stride]. A block owns a 64 x 64 tile over one slice of the
// rows, and a thread 4 x 4 of it. cuBLASLt would compute both triangles, and sum all in float.
#include <algorithm>

#include "cuda/kernels/svr.cuh"
#include "cuda/kernels/vectors.cuh"

namespace lyre {
namespace {

constexpr int tile = 64, side = 16, threads = side * side;
constexpr int run_rows = 512; // the most that are summed in float
static_assert(tile == 4 * side && LYRE_SVR_COLUMN_MULTIPLE % tile == 0);

// `side` rows of the tile's two strips of X.
struct Stage {
    float4 down[side][side], across[side][side];
};

__device__ __forceinline__ float4 load_or_zero(const lyre_svr_problem &op, int row, int column) {
    if (row >= op.rows)
        return {0, 0, 0, 0};
    return *reinterpret_cast<const float4 *>(op.centred + element_index(row, op.stride, column));
}

__device__ __forceinline__ void add_stage(float (&sums)[4][4], const Stage &stage, int y, int x) {
#pragma unroll
    for (int k = 0; k < side; k++) {
        float4 a = stage.down[k][y], b = stage.across[k][x];
        const float down[4] = {a.x, a.y, a.z, a.w}, across[4] = {b.x, b.y, b.z, b.w};
#pragma unroll
        for (int i = 0; i < 16; i++)
            sums[i / 4][i % 4] += down[i / 4] * across[i % 4];
    }
}

// partials is [gridDim.z, stride, stride]; slice_rows is a multiple of `side`.
__global__ void __launch_bounds__(threads)
    svr_gram_kernel(lyre_svr_problem op, int slice_rows, float *partials) {
    if (blockIdx.x > blockIdx.y)
        return;
    int top = blockIdx.y * tile, left = blockIdx.x * tile;
    int y = threadIdx.x / side, x = threadIdx.x % side;
    int begin = blockIdx.z * slice_rows, end = min(begin + slice_rows, op.rows);
    Stage &stage = *shared_memory<Stage>();
    float4 down = load_or_zero(op, begin + y, top + 4 * x);
    float4 across = load_or_zero(op, begin + y, left + 4 * x);
    double totals[4][4] = {};
    for (int run = begin; run < end; run += run_rows) {
        float sums[4][4] = {};
        for (int row = run; row < min(run + run_rows, end); row += side) {
            stage.down[y][x] = down;
            stage.across[y][x] = across;
            __syncthreads();
            // The next rows arrive while these are multiplied.
            down = load_or_zero(op, row + side + y, top + 4 * x);
            across = load_or_zero(op, row + side + y, left + 4 * x);
            add_stage(sums, stage, y, x);
            __syncthreads();
        }
#pragma unroll
        for (int i = 0; i < 16; i++)
            totals[i / 4][i % 4] += sums[i / 4][i % 4];
    }
#pragma unroll
    for (int i = 0; i < 16; i++) {
        int row = blockIdx.z * op.stride + top + 4 * y + i / 4;
        partials[element_index(row, op.stride, left + 4 * x + i % 4)] =
            static_cast<float>(totals[i / 4][i % 4]);
    }
}

// A thread owns one element.
__global__ void __launch_bounds__(threads)
    svr_gram_total_kernel(lyre_svr_problem op, const float *partials, int slices) {
    int index = blockIdx.x * threads + threadIdx.x;
    if (index % op.stride > index / op.stride)
        return;
    double sum = 0;
    for (int slice = 0; slice < slices; slice++)
        sum += partials[element_index(slice, op.stride * op.stride, index)];
    op.gram[index] = sum;
}

} // namespace

void svr_gram(Context &context, const lyre_svr_problem &op) {
    int tiles = op.stride / tile, elements = op.stride * op.stride;
    // About six blocks with work for each multiprocessor.
    int wanted = std::max(1, 6 * context.multiprocessors / (tiles * (tiles + 1) / 2));
    int slice_rows = ceil_div(op.rows, wanted * side) * side;
    int slices = ceil_div(op.rows, slice_rows);
    auto *partials = static_cast<float *>(context.temporary(sizeof(float) * slices * elements));
    launch(context, "svr_gram", {dim3(tiles, tiles, slices), threads, sizeof(Stage)},
           svr_gram_kernel, op, slice_rows, partials);
    launch(context, "svr_gram_total", {dim3(elements / threads), threads}, svr_gram_total_kernel,
           op, partials, slices);
}

} // namespace lyre
