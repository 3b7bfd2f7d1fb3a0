// Replaces cuda/ptx.cuh.
#pragma once

#include "tests/emulator/shim/language.hpp"

namespace emulator {

inline float flush_to_zero(float x) {
    return fabsf(x) < 0x1p-126F ? copysignf(0, x) : x;
}

} // namespace emulator

namespace lyre {

template <class T>
T *shared_memory() {
    return static_cast<T *>(emulator::shared_base());
}

inline uint32_t shared_address(const void *pointer) {
    return emulator::shared_address(pointer);
}

inline float fast_exp2(float x) {
    return emulator::flush_to_zero(exp2f(x));
}

inline float fast_reciprocal(float x) {
    return emulator::flush_to_zero(1 / emulator::flush_to_zero(x));
}

inline uint32_t permute_bytes(uint32_t low, uint32_t high, uint32_t selector) {
    uint64_t bytes = uint64_t{high} << 32 | low;
    uint32_t result = 0;
    for (int i = 0; i < 4; i++, selector >>= 4) {
        uint32_t byte = bytes >> 8 * (selector & 7) & 0xFF;
        result |= (selector & 8 ? (byte >> 7) * 0xFF : byte) << 8 * i;
    }
    return result;
}

inline void copy_async_16(uint32_t to, const void *from, bool valid) {
    emulator::copy_async(to, from, 16, valid);
}

inline void copy_async_4(uint32_t to, const void *from, bool valid) {
    emulator::copy_async(to, from, 4, valid);
}

inline void copy_async_commit() {
    emulator::copy_async_commit();
}

template <int Pending>
void copy_async_wait() {
    emulator::copy_async_wait(Pending);
}

inline void load_matrices(uint32_t (&to)[4], uint32_t row) {
    emulator::load_matrices(to, row, false);
}

inline void load_matrices_transposed(uint32_t (&to)[4], uint32_t row) {
    emulator::load_matrices(to, row, true);
}

inline void mma_16x8x16(float (&c)[4], const uint32_t (&a)[4], uint32_t b0, uint32_t b1) {
    emulator::mma(c, a, b0, b1);
}

} // namespace lyre
