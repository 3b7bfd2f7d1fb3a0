// Mistakes that any kernel can make.
#include <algorithm>

#include "tests/emulator/checks/harness.hpp"

using namespace lyre;

namespace {

constexpr int threads = 64;

// Each kernel here must reverse one value a thread.
template <void (*Kernel)(float *, bool)>
bool reverses(bool mistaken) {
    Stream stream;
    std::vector<float> values = counting<float>(threads);
    float *data = stream.upload(values);
    stream.launch(1, threads, (threads + 4) * sizeof(float), Kernel, data, mistaken);
    std::reverse(values.begin(), values.end());
    return stream.download(data, threads) == values;
}

__device__ int mirror() {
    return threads - 1 - int(threadIdx.x);
}

__device__ void reverse(float *data) {
    float value = data[mirror()];
    __syncthreads();
    data[threadIdx.x] = value;
}

__global__ void removed_barrier(float *data, bool mistaken) {
    shared_memory<float>()[threadIdx.x] = data[threadIdx.x];
    if (!mistaken)
        __syncthreads();
    data[threadIdx.x] = shared_memory<float>()[mirror()];
}

__global__ void removed_warp_barrier(float *data, bool mistaken) {
    shared_memory<float>()[threadIdx.x] = data[threadIdx.x];
    if (!mistaken)
        __syncwarp();
    float value = shared_memory<float>()[threadIdx.x ^ 31];
    __syncthreads();
    data[threadIdx.x ^ 32] = value;
}

__global__ void removed_wait(float *data, bool mistaken) {
    copy_async_4(shared_address(shared_memory<float>() + threadIdx.x), data + threadIdx.x, true);
    copy_async_commit();
    if (!mistaken)
        copy_async_wait<0>();
    __syncthreads();
    data[threadIdx.x] = shared_memory<float>()[mirror()];
}

__global__ void divergent_barrier(float *data, bool mistaken) {
    if (!mistaken || threadIdx.x < 40)
        reverse(data);
}

__global__ void divergent_shuffle(float *data, bool mistaken) {
    float value = data[threadIdx.x];
    if (!mistaken || threadIdx.x != 5)
        value = __shfl_xor_sync(~0U, value, 31);
    __syncthreads();
    data[threadIdx.x ^ 32] = value;
}

__global__ void read_past_the_end(float *data, bool mistaken) {
    shared_memory<float>()[threadIdx.x] = data[threadIdx.x + mistaken];
    reverse(data);
}

__global__ void write_before_the_start(float *data, bool mistaken) {
    float value = data[mirror()];
    __syncthreads();
    data[int(threadIdx.x) - mistaken] = value;
}

__global__ void write_past_shared_memory(float *data, bool mistaken) {
    shared_memory<float>()[threadIdx.x + 4 + mistaken] = 0;
    reverse(data);
}

__global__ void misaligned_vector(float *data, bool mistaken) {
    if (threadIdx.x == 0)
        *shared_memory<float4>() = *reinterpret_cast<float4 *>(data + 4 + mistaken);
    reverse(data);
}

__global__ void misaligned_matrix(float *data, bool mistaken) {
    uint32_t fragment[4];
    load_matrices(fragment, shared_address(shared_memory<char>() + (mistaken ? 8 : 16)));
    reverse(data);
}

// The sanitizer, where there is one, is the first to see a small overrun.
#ifdef __SANITIZE_ADDRESS__
constexpr const char *small_overrun = "use-after-poison";
#else
constexpr const char *small_overrun = "out-of-range write";
#endif

} // namespace

const std::vector<Scenario> kernel_scenarios = {
    {"removed __syncthreads", reverses<removed_barrier>, wrong_result},
    {"removed __syncwarp", reverses<removed_warp_barrier>, wrong_result},
    {"removed cp.async wait", reverses<removed_wait>, wrong_result},
    {"divergent barrier", reverses<divergent_barrier>, "::divergent_barrier(float*, bool)"},
    {"divergent shuffle", reverses<divergent_shuffle>,
     "31 threads, from thread 0, are at a shuffle"},
    {"read past the end", reverses<read_past_the_end>, "byte 256 of an allocation of 256"},
    {"write before the start", reverses<write_before_the_start>, small_overrun},
    {"write past shared memory", reverses<write_past_shared_memory>, small_overrun},
    {"misaligned vector", reverses<misaligned_vector>, "misaligned"},
    {"misaligned ldmatrix", reverses<misaligned_matrix>, "misaligned access by ldmatrix"},
};
