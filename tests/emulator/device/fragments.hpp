// Which element of a tile each lane's registers hold, and the arithmetic on whole tiles.
#pragma once

#include <cstdint>
#include <cstring>

namespace emulator {

struct Place {
    int row, column;
};

// Element i of a lane's part of a[16, 16]. Warp w of a wgmma holds rows 16w to 16w + 15.
constexpr Place a_place(int lane, int i) {
    return {lane / 4 + 8 * (i >> 1 & 1), lane % 4 * 2 + (i & 1) + 8 * (i >> 2)};
}

// Of b[16, 8].
constexpr Place b_place(int lane, int i) {
    return {lane % 4 * 2 + (i & 1) + 8 * (i >> 1), lane / 4};
}

// Of c[16, n], which is laid out as a is.
constexpr Place c_place(int lane, int i) {
    return a_place(lane, i);
}

inline float widen(uint16_t bfloat16) {
    uint32_t bits = uint32_t{bfloat16} << 16;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

inline float packed_element(const uint32_t *registers, int i) {
    return widen(uint16_t(registers[i / 2] >> 16 * (i % 2)));
}

inline void unpack_a(float (&a)[16][16], int lane, const uint32_t *registers) {
    for (int i = 0; i < 8; i++)
        a[a_place(lane, i).row][a_place(lane, i).column] = packed_element(registers, i);
}

// c[16, n] += a[16, 16] b[16, n], where n is a multiple of 8.
inline void multiply_tiles(float *c, const float (&a)[16][16], const float *b, int n) {
    using Eight = float __attribute__((vector_size(32), aligned(4), may_alias));
    for (int row = 0; row < 16; row++)
        for (int column = 0; column < n; column += 8) {
            Eight sum{};
            for (int k = 0; k < 16; k++)
                sum += a[row][k] * *reinterpret_cast<const Eight *>(b + k * n + column);
            *reinterpret_cast<Eight *>(c + row * n + column) += sum;
        }
}

} // namespace emulator
