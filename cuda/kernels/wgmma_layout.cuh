// Descriptors for wgmma operands in shared memory (PTX ISA, "Matrix Descriptor Format").
//
// Every operand is a panel: rows of 64 bfloat16 values whose 16-byte chunks are swizzled by the row
// number, starting on a multiple of 1,024 bytes. The copy engine's 128-byte swizzle writes the
// same.
#pragma once

#include <cstdint>

namespace lyre {

constexpr uint32_t panel_columns = 64, panel_row_bytes = 128;

__device__ __forceinline__ uint32_t panel_offset(uint32_t row, uint32_t chunk) {
    return row * panel_row_bytes + (chunk ^ (row % 8)) * 16;
}

// `next_panel` is the distance to the next 64 columns, for an operand whose rows run along k.
__device__ __forceinline__ uint64_t panel_descriptor(uint32_t address, uint32_t next_panel = 16) {
    constexpr uint64_t swizzle_128 = uint64_t{1} << 62;
    constexpr uint64_t next_eight_rows = uint64_t{8 * panel_row_bytes >> 4} << 32;
    return swizzle_128 | next_eight_rows | ((next_panel >> 4) << 16 | (address & 0x3FFFF) >> 4);
}

// What moves a descriptor on by 16 along k, where k runs along a row or down the rows.
constexpr uint64_t k_step_along_row = 32 >> 4, k_step_down_rows = 16 * panel_row_bytes >> 4;

} // namespace lyre
