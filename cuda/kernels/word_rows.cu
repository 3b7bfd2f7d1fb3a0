// A block owns one word, and a thread four of its columns.
#include "cuda/kernels/word_rows.cuh"

#include "cuda/kernels/grid.cuh"

namespace lyre {
namespace {

constexpr int thread_columns = 4, most_threads = LYRE_MAX_HIDDEN / thread_columns;

__device__ __forceinline__ float4 &own_columns(float *matrix, size_t row) {
    return reinterpret_cast<float4 *>(matrix)[row * blockDim.x + threadIdx.x];
}

__global__ void __launch_bounds__(most_threads) pack_words_kernel(lyre_word_rows op) {
    int id = op.ids[blockIdx.x];
    float4 gradient{0, 0, 0, 0};
    if (op.word_states[id] & LYRE_WORD_HAS_GRADIENT)
        gradient = own_columns(op.d_words, id);
    own_columns(op.packed, blockIdx.x) = gradient;
}

__global__ void __launch_bounds__(most_threads) unpack_words_kernel(lyre_word_rows op) {
    int id = op.ids[blockIdx.x];
    own_columns(op.d_words, id) = own_columns(op.packed, blockIdx.x);
    if (threadIdx.x == 0)
        op.word_states[id] |= LYRE_WORD_HAS_GRADIENT;
}

Grid word_grid(const lyre_word_rows &op) {
    return {dim3(op.count), op.hidden / thread_columns};
}

} // namespace

void pack_words(Context &context, const lyre_word_rows &op) {
    launch(context, "pack_words", word_grid(op), pack_words_kernel, op);
}

void unpack_words(Context &context, const lyre_word_rows &op) {
    launch(context, "unpack_words", word_grid(op), unpack_words_kernel, op);
}

} // namespace lyre
