// centred = features - their column means, worked in double. A block owns a strip of columns in one
// slice of the rows, and a thread one column of it.
#include "cuda/kernels/svr.cuh"
#include "cuda/kernels/vectors.cuh"

namespace lyre {
namespace {

constexpr int threads = LYRE_SVR_COLUMN_MULTIPLE;

__device__ __forceinline__ int own_column() {
    return static_cast<int>(blockIdx.x * threads + threadIdx.x);
}

// partials is [gridDim.y, stride].
__global__ void __launch_bounds__(threads) svr_sum_kernel(lyre_svr_problem op, double *partials) {
    int column = own_column();
    double sum = 0;
    if (column < op.columns) {
#pragma unroll 8
        for (int row = blockIdx.y; row < op.rows; row += gridDim.y)
            sum += op.features[element_index(row, op.columns, column)];
    }
    partials[element_index(blockIdx.y, op.stride, column)] = sum;
}

__global__ void __launch_bounds__(threads)
    svr_mean_kernel(lyre_svr_problem op, const double *partials, int slices) {
    double sum = 0;
#pragma unroll 8
    for (int slice = 0; slice < slices; slice++)
        sum += partials[element_index(slice, op.stride, own_column())];
    op.means[own_column()] = sum / op.rows;
}

__global__ void __launch_bounds__(threads) svr_subtract_kernel(lyre_svr_problem op) {
    int column = own_column();
    double mean = op.means[column];
#pragma unroll 8
    for (int row = blockIdx.y; row < op.rows; row += gridDim.y) {
        float value =
            column < op.columns ? __ldg(op.features + element_index(row, op.columns, column)) : 0;
        op.centred[element_index(row, op.stride, column)] = static_cast<float>(value - mean);
    }
}

} // namespace

void svr_centre(Context &context, const lyre_svr_problem &op) {
    int strips = op.stride / threads, slices = 2 * context.multiprocessors;
    auto *partials = static_cast<double *>(context.temporary(sizeof(double) * slices * op.stride));
    Grid grid{dim3(strips, slices), threads};
    launch(context, "svr_sum", grid, svr_sum_kernel, op, partials);
    launch(context, "svr_mean", {dim3(strips), threads}, svr_mean_kernel, op, partials, slices);
    launch(context, "svr_subtract", grid, svr_subtract_kernel, op);
}

} // namespace lyre
