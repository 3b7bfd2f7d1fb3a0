// One launch of a kernel.
#pragma once

#include <cuda_runtime.h>
#include <functional>

namespace emulator {

struct Kernel {
    const void *function;
    std::function<void()> call; // holds its own copy of the arguments
    dim3 grid, block;
    size_t shared_bytes;
    unsigned cluster_blocks; // along x
};

// Runs every block, a cluster at a time, in shuffled order.
void run_kernel(const Kernel &kernel);

// Checks the launch as the runtime does, and queues it on its stream.
cudaError_t launch(const cudaLaunchConfig_t &config, const void *function,
                   std::function<void()> call);

// Fails unless the pointer is NULL or points into memory that a kernel can reach.
void check_pointer_argument(const void *pointer);

} // namespace emulator
