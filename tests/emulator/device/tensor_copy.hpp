// The tensor copy engine, for two-dimensional tiled maps.
#pragma once

#include <cstdint>
#include <cuda.h>
#include <vector>

namespace emulator {

// What the emulator keeps inside a CUtensorMap.
struct TensorMap {
    uint64_t mark;
    unsigned char *data;
    int64_t columns, rows, row_bytes;
    uint32_t element_bytes, box_columns, box_rows;
    uint32_t swizzle_span; // 16 for none

    uint32_t box_bytes() const {
        return box_columns * box_rows * element_bytes;
    }
};

struct Tile {
    TensorMap map;
    int column, row;
    uint32_t offset; // in shared memory
};

struct TileLoad {
    Tile tile;
    uint32_t rank, barrier_offset;
};

struct TileStore {
    Tile tile;
    std::vector<unsigned char> bytes; // as they were at issue
};

// Completes a load drawn from those in flight. False if there is none.
bool land_one_tile();

// Stands in for cuTensorMapEncodeTiled.
CUresult encode_tensor_map(CUtensorMap *map, CUtensorMapDataType type, cuuint32_t rank, void *data,
                           const cuuint64_t *sizes, const cuuint64_t *strides,
                           const cuuint32_t *box, const cuuint32_t *steps,
                           CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzling,
                           CUtensorMapL2promotion, CUtensorMapFloatOOBfill fill);

} // namespace emulator
