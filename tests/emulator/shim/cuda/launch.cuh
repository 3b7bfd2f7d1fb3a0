// Replaces cuda/launch.cuh.
#pragma once

#include <type_traits>

#include "tests/emulator/device/kernel.hpp"

namespace emulator {

template <class T>
void check_argument(const T &argument) {
    if constexpr (std::is_pointer_v<T>)
        check_pointer_argument(argument);
}

} // namespace emulator

namespace lyre {

template <class... Parameters, class... Arguments>
cudaError_t launch_kernel(const cudaLaunchConfig_t &config, void (*kernel)(Parameters...),
                          const Arguments &...arguments) {
    static_assert((std::is_trivially_destructible_v<Parameters> && ...));
    auto bind = [kernel](Parameters... copies) {
        (emulator::check_argument(copies), ...);
        return [=] { kernel(copies...); };
    };
    return emulator::launch(config, reinterpret_cast<const void *>(kernel), bind(arguments...));
}

} // namespace lyre
