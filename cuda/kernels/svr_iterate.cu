// One iteration of the SVR solver, which reads X once:
//
//   pass    r = y - X w - b, each row's update, and a block's share of every sum over rows
//   total   adds those shares in a fixed order, in double
//   judge   the duality gap, whether to stop, the new b, and X' pull - ridge w
//   step    w += inverse (X' pull - ridge w)
//
// All four return at once after the stop, so a recorded batch of iterations may overshoot it.
#include <algorithm>

#include "cuda/kernels/svr.cuh"
#include "cuda/kernels/vectors.cuh"

namespace lyre {
namespace {

constexpr int group = 8; // rows in registers at once
constexpr int most_pass_threads = LYRE_SVR_MAX_COLUMNS / 4;
constexpr int warps = 16, threads = warps * warp_lanes; // of the other kernels
constexpr int step_warps = 4;

// A line of sums is X' pull, X' dual, and then the LYRE_SVR_SUMS.
__host__ __device__ constexpr int line_width(int stride) {
    return 2 * stride + LYRE_SVR_SUMS;
}
static_assert(LYRE_SVR_SUMS % 4 == 0, "lines are written as float4");

// Groups alternate between the two halves, so that each needs one barrier.
struct WarpDots {
    float of[2][most_pass_threads / warp_lanes][group];
};

__device__ __forceinline__ void add_scaled(float4 &sum, float factor, const float4 &x) {
    sum = {sum.x + factor * x.x, sum.y + factor * x.y, sum.z + factor * x.z, sum.w + factor * x.w};
}

// Returns the warp's sum of values[lane % group]. Each round trades half of what a lane still
// holds, so it takes 9 shuffles where a sum apiece would take 40.
__device__ __forceinline__ float warp_sums(float (&values)[group]) {
#pragma unroll
    for (int half = group / 2; half > 0; half /= 2) {
        bool upper = lane_index() & half;
#pragma unroll
        for (int i = 0; i < half; i++) {
            float kept = upper ? values[i + half] : values[i];
            float given = upper ? values[i] : values[i + half];
            values[i] = kept + __shfl_xor_sync(whole_warp, given, half);
        }
    }
#pragma unroll
    for (int distance = group; distance < warp_lanes; distance *= 2)
        values[0] += __shfl_xor_sync(whole_warp, values[0], distance);
    return values[0];
}

// Returns x.w for row lane % group.
__device__ __forceinline__ float block_dots(const float4 (&x)[group], const float4 &w, int half) {
    float dots[group];
#pragma unroll
    for (int i = 0; i < group; i++)
        dots[i] = x[i].x * w.x + x[i].y * w.y + x[i].z * w.z + x[i].w * w.w;
    float dot = warp_sums(dots);
    auto &by_warp = shared_memory<WarpDots>()->of[half];
    if (lane_index() < group)
        by_warp[warp_index()][lane_index()] = dot;
    __syncthreads();
    dot = 0;
    for (unsigned warp = 0; warp < blockDim.x / warp_lanes; warp++)
        dot += by_warp[warp][lane_index() % group];
    return dot;
}

// A block owns every gridDim.x-th group of rows, and a thread four columns. Every warp works out
// the group's updates, a row a lane, which is cheaper than waiting for one warp to do it.
__global__ void __launch_bounds__(most_pass_threads)
    svr_pass_kernel(lyre_svr_problem op, float *lines) {
    if (op.progress->stopped)
        return;
    const lyre_svr_settings settings = *op.settings;
    int column = 4 * threadIdx.x;
    float4 w = *reinterpret_cast<const float4 *>(op.weights + column);
    float intercept = op.weights[op.stride];
    float4 pulled = {0, 0, 0, 0}, weighted = {0, 0, 0, 0};
    float sums[LYRE_SVR_SUMS] = {};
    int half = 0;
    for (int first = blockIdx.x * group; first < op.rows; first += gridDim.x * group, half ^= 1) {
        // Places past the end repeat the last row, and get no pull and no dual.
        float4 x[group];
#pragma unroll
        for (int i = 0; i < group; i++)
            x[i] = *reinterpret_cast<const float4 *>(
                op.centred + element_index(min(first + i, op.rows - 1), op.stride, column));
        int row = first + lane_index();
        bool updates = lane_index() < group && row < op.rows;
        lyre_svr_row state = updates ? op.state[row] : lyre_svr_row{0, 0};
        float target = updates ? op.targets[row] : 0;
        float prediction = block_dots(x, w, half) + intercept;
        float pull = updates ? lyre_svr_update_row(&settings, target, prediction, &state, sums) : 0;
        if (updates && warp_index() == 0)
            op.state[row] = state; // every warp read it before the barrier
#pragma unroll
        for (int i = 0; i < group; i++) {
            add_scaled(pulled, __shfl_sync(whole_warp, pull, i), x[i]);
            add_scaled(weighted, __shfl_sync(whole_warp, state.dual, i), x[i]);
        }
    }
    float *line = lines + element_index(blockIdx.x, line_width(op.stride), 0);
    *reinterpret_cast<float4 *>(line + column) = pulled;
    *reinterpret_cast<float4 *>(line + op.stride + column) = weighted;
    if (warp_index() != 0)
        return;
#pragma unroll
    for (int i = 0; i < LYRE_SVR_SUMS; i++) {
        float sum = warp_sum(sums[i]);
        if (lane_index() == 0)
            line[2 * op.stride + i] = sum;
    }
}

// A block owns 32 columns, and each of its warps every sixteenth line.
__global__ void __launch_bounds__(threads)
    svr_total_kernel(lyre_svr_problem op, const float *lines, int count, double *totals) {
    if (op.progress->stopped)
        return;
    int width = line_width(op.stride), column = blockIdx.x * warp_lanes + lane_index();
    double sum = 0;
    if (column < width) {
#pragma unroll 8
        for (int line = warp_index(); line < count; line += warps)
            sum += lines[element_index(line, width, column)];
    }
    double *by_warp = shared_memory<double>();
    by_warp[threadIdx.x] = sum;
    __syncthreads();
    if (column >= width || warp_index() != 0)
        return;
#pragma unroll
    for (int warp = 1; warp < warps; warp++)
        sum += by_warp[warp * warp_lanes + lane_index()];
    totals[column] = sum;
}

struct Squares {
    double weights, duals;
};

// One block. Its threads have all read `stopped` by the barrier, after which the first writes it.
__global__ void __launch_bounds__(threads) svr_judge_kernel(lyre_svr_problem op, double *totals) {
    if (op.progress->stopped)
        return;
    double ridge = lyre_svr_ridge(op.settings);
    Squares squares{0, 0};
    for (int column = threadIdx.x; column < op.stride; column += threads) {
        double weight = op.weights[column], weighted = totals[op.stride + column];
        squares.weights += weight * weight;
        squares.duals += weighted * weighted;
        totals[column] -= ridge * weight;
    }
    squares = {warp_sum(squares.weights), warp_sum(squares.duals)};
    Squares *by_warp = shared_memory<Squares>();
    if (lane_index() == 0)
        by_warp[warp_index()] = squares;
    __syncthreads();
    if (threadIdx.x != 0)
        return;
#pragma unroll
    for (int warp = 1; warp < warps; warp++)
        squares = {squares.weights + by_warp[warp].weights, squares.duals + by_warp[warp].duals};
    const double *sums = totals + 2 * op.stride;
    lyre_svr_judge(&op, sums, squares.weights, squares.duals);
    if (!op.progress->stopped)
        op.weights[op.stride] += static_cast<float>(sums[LYRE_SVR_PULLS] / op.rows);
}

// A warp owns a weight.
__global__ void __launch_bounds__(step_warps *warp_lanes)
    svr_step_kernel(lyre_svr_problem op, const double *totals) {
    if (op.progress->stopped)
        return;
    int row = blockIdx.x * step_warps + warp_index();
    double step = 0;
#pragma unroll 8
    for (int column = lane_index(); column < op.stride; column += warp_lanes)
        step += op.factor[element_index(row, op.stride, column)] * totals[column];
    step = warp_sum(step);
    if (lane_index() == 0)
        op.weights[row] += static_cast<float>(step);
}

} // namespace

void svr_iterate(Context &context, const lyre_svr_problem &op) {
    // Three blocks keep a multiprocessor's loads in flight, and more would only add lines to sum.
    // At 768 columns they fit together as long as the pass takes at most 96 registers.
    int blocks = std::min(3 * context.multiprocessors, ceil_div(op.rows, group));
    int width = line_width(op.stride);
    auto *totals =
        static_cast<double *>(context.temporary(width * (sizeof(double) + blocks * sizeof(float))));
    if (!totals)
        return;
    auto *lines = reinterpret_cast<float *>(totals + width);
    launch(context, "svr_pass", {dim3(blocks), op.stride / 4, sizeof(WarpDots)}, svr_pass_kernel,
           op, lines);
    launch(context, "svr_total",
           {dim3(ceil_div(width, warp_lanes)), threads, sizeof(double) * threads}, svr_total_kernel,
           op, lines, blocks, totals);
    launch(context, "svr_judge", {dim3(1), threads, sizeof(Squares) * warps}, svr_judge_kernel, op,
           totals);
    launch(context, "svr_step", {dim3(op.stride / step_warps), step_warps * warp_lanes},
           svr_step_kernel, op, totals);
}

} // namespace lyre
