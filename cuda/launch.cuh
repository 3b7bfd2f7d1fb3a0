// The one place where kernels are launched. The emulator replaces this header.
#pragma once

#include <cuda_runtime.h>

namespace lyre {

template <class... Parameters, class... Arguments>
cudaError_t launch_kernel(const cudaLaunchConfig_t &config, void (*kernel)(Parameters...),
                          const Arguments &...arguments) {
    return cudaLaunchKernelEx(&config, kernel, arguments...);
}

} // namespace lyre
