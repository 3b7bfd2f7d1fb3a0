// d_bias = the column sums of d_out[rows, width], wholly on the side stream.
#include "cuda/kernels/kernels.cuh"
#include "cuda/kernels/strips.cuh"

namespace lyre {
namespace {

template <class T>
__global__ void __launch_bounds__(strip_threads, strip_blocks_per_multiprocessor)
    column_sum_kernel(lyre_bias_gradient op, float *partials) {
    Chunk sum{};
    walk_strip<T>(
        op.rows, op.width, [&](size_t index) { return load_packed<T>(op.d_out, index); },
        [&](size_t, const Packed<T> &d_out) { sum += unpack(d_out); });
    store_strip_sums(sum, op.width, partials);
}

} // namespace

void bias_gradient(Context &context, const lyre_bias_gradient &op) {
    if (op.width % chunk_size != 0)
        context.fail("bias_gradient", "the width must be a multiple of 8");
    Grid grid = summing_strip_grid(context, op.rows, op.width);
    float *partials = context.scratch<float>(size_t{grid.blocks.y} * op.width);
    grid.stream = context.fork();
    launch(context, "bias_gradient", grid,
           by_precision(context, column_sum_kernel<float>, column_sum_kernel<bfloat16>), op,
           partials);
    sum_partials(context, partials, static_cast<int>(grid.blocks.y), op.width, op.d_bias,
                 op.accumulate);
}

} // namespace lyre
