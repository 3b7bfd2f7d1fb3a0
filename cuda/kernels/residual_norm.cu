// out = LayerNorm(dropout(branch + bias) + residual) in one pass over [rows, hidden]; a warp a row.
#include "cuda/kernels/kernels.cuh"
#include "cuda/kernels/norm_backward.cuh"
#include "cuda/kernels/rows.cuh"

namespace lyre {
namespace {

template <class T, int Chunks>
__global__ void __launch_bounds__(row_block_threads) residual_norm_kernel(lyre_residual_norm op) {
    int row = row_of_warp();
    if (row >= op.rows)
        return;
    lyre_dropout_draw draw = RowMask::load_draw(op.dropout, op.inputs);
    uint32_t row_key = RowMask::load_key(op.dropout, op.row_keys, row);
    Packed<T> branch[Chunks], residual[Chunks];
#pragma unroll
    for (int c = 0; c < Chunks; c++) {
        branch[c] = load_from_row<T>(op.branch, row, op.hidden, c);
        residual[c] = load_from_row<T>(op.residual, row, op.hidden, c);
    }
    RowMask mask(op.dropout, draw, row_key); // drawn while the loads are in flight
    Chunk values[Chunks];
#pragma unroll
    for (int c = 0; c < Chunks; c++) {
        values[c] = unpack(branch[c]);
        values[c] += load_parameter(op.bias, op.hidden, c);
        mask.apply(values[c], c);
        values[c] += unpack(residual[c]);
    }
    standardise(values, row, op.hidden, op.norm);
#pragma unroll
    for (int c = 0; c < Chunks; c++) {
        Chunk out = scale_and_shift(values[c], op.hidden, c, op.norm);
        if (op.norm.inverse_deviation)
            store_in_row<T>(op.branch, row, op.hidden, c, values[c]);
        store_in_row<T>(op.out, row, op.hidden, c, out);
    }
}

} // namespace

void residual_norm_forward(Context &context, const lyre_residual_norm &op) {
    with_row_shape(context, op.hidden, [&](auto shape) {
        using Shape = decltype(shape);
        launch(context, "residual_norm_forward", row_grid(op.rows),
               residual_norm_kernel<typename Shape::Element, Shape::chunks>, op);
    });
}

void residual_norm_backward(Context &context, const lyre_residual_norm &op) {
    NormBackward backward{};
    backward.rows = op.rows;
    backward.hidden = op.hidden;
    backward.inputs = op.inputs;
    backward.row_keys = op.row_keys;
    backward.dropout = op.dropout;
    backward.norm = op.norm;
    backward.d_out = op.d_out;
    backward.normal = op.branch;
    backward.d_residual = op.d_residual;
    backward.d_bias = op.d_bias;
    backward.accumulate = op.accumulate;
    norm_backward(context, backward);
}

} // namespace lyre
