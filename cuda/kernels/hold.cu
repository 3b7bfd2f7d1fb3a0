// A kernel that only takes time. It also shows which code the driver picks for the card.
#include "cuda/kernels/grid.cuh"
#include "cuda/kernels/kernels.cuh"

namespace lyre {
namespace {

__global__ void hold_kernel(int microseconds) {
    for (int i = 0; i < microseconds; i++)
        __nanosleep(1000);
}

} // namespace

void hold_stream(Context &context, int microseconds) {
    launch(context, "hold_stream", {dim3(1), 1}, hold_kernel, microseconds);
}

int compiled_architecture(Context &context) {
    cudaFuncAttributes attributes{};
    cudaError_t status =
        cudaFuncGetAttributes(&attributes, reinterpret_cast<const void *>(hold_kernel));
    // Depending on how the runtime loads code, a missing kernel is either of these.
    if (status == cudaErrorNoKernelImageForDevice || status == cudaErrorInvalidDeviceFunction)
        return 0;
    return context.check(status, "loading the kernels") ? attributes.ptxVersion : 0;
}

} // namespace lyre
