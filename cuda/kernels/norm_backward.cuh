// LayerNorm's backward with the dropout beside it, shared by residual_norm and the embedding.
#pragma once

#include "cuda/context.cuh"

namespace lyre {

// The forward pass was out = dropout(standardise(input) gain + shift) where `dropout_on_output`,
// and otherwise out = standardise(dropout(branch + bias) + residual) gain + shift.
struct NormBackward {
    int rows, hidden;
    const lyre_step_inputs *inputs;
    const uint32_t *row_keys;
    lyre_dropout dropout;
    bool dropout_on_output;
    lyre_norm norm;
    const void *d_out;
    void *normal;     // replaced by the gradient of `input` or of `branch`
    void *d_residual; // or NULL
    float *d_bias;    // the column sums of what replaces `normal`, or NULL
    bool accumulate;
};

void norm_backward(Context &context, const NormBackward &op);

} // namespace lyre
