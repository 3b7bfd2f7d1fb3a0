// Floats to the device's precision; a thread a chunk.
#include "cuda/kernels/kernels.cuh"
#include "cuda/kernels/vectors.cuh"

namespace lyre {
namespace {

constexpr int threads = 256;

template <class T>
__global__ void __launch_bounds__(threads) round_kernel(void *to, const float *from, size_t count) {
    size_t index = (size_t{blockIdx.x} * threads + threadIdx.x) * chunk_size;
    if (index < count)
        store_chunk<T>(to, index, load_chunk<float>(from, index));
}

} // namespace

void round_floats(Context &context, void *to, const float *from, size_t count) {
    auto blocks = static_cast<unsigned>((count / chunk_size + threads - 1) / threads);
    if (blocks > 0)
        launch(context, "round", {dim3(blocks), threads},
               by_precision(context, round_kernel<float>, round_kernel<bfloat16>), to, from, count);
}

} // namespace lyre
