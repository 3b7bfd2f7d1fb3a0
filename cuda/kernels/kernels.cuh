// The launchers behind the back end's table. core/operations.h defines what each computes.
#pragma once

#include "cuda/context.cuh"

namespace lyre {

size_t attention_saved_bytes(Context &context, int rows, int heads, int max_length);
void attention_forward(Context &context, const lyre_attention &op);
void attention_backward(Context &context, const lyre_attention &op);

// GELU inside a wgmma product. They return false, having done nothing, for a shape or variant
// that they do not serve.
bool fused_gelu_layer_forward(Context &context, const lyre_gelu_layer &op);
bool fused_gelu_layer_backward(Context &context, const lyre_gelu_layer &op);

// gradient[width] (+)= the sum of partials[count, width], in a fixed order, on the side stream.
void sum_partials(Context &context, const float *partials, int count, int width, float *gradient,
                  bool accumulate);

} // namespace lyre
