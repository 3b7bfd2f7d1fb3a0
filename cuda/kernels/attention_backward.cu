#include "cuda/kernels/attention_backward.cuh"

namespace lyre {

void attention_backward(Context &context, const lyre_attention &op) {
    auto *row_sums =
        static_cast<float *>(context.temporary(sizeof(float) * op.heads * op.batch.rows));
    attention_query_backward(context, op, row_sums);
    attention_key_backward(context, op, row_sums);
}

} // namespace lyre
