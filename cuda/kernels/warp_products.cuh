// Two small products that a warp makes straight from global memory, with no shared memory. Their
// results are laid out as mma's. In bfloat16 they run on tensor cores: a product does not care in
// which order k or n is taken, so each lane's 16-byte load is used as the fragment it happens to
// be. Operands come through functions, which give zeros outside their matrix.
#pragma once

#include "cuda/kernels/vectors.cuh"

namespace lyre {

// A lane holds results for rows fragment_row() and 8 further on.
__device__ __forceinline__ int fragment_row() {
    return lane_index() / 4;
}

__device__ __forceinline__ int lane_in_quad() {
    return lane_index() % 4;
}

// dots[block][i] is left row fragment_row() + 8 (i / 2) with right row
// 8 block + 2 lane_in_quad() + i % 2.
struct Dots {
    static constexpr int rows = 16, depth = 32;
    float at[2][4];
};

// chunks[half][side] is row fragment_row() + 8 half, from column tile_column(side).
struct WarpTile {
    static constexpr int rows = 16, columns = 64, depth = 16;
    Chunk chunks[2][2];
};

__device__ __forceinline__ int tile_column(int side) {
    return (4 * side + lane_in_quad()) * chunk_size;
}

template <class T>
struct WarpProducts {
    // dots += left[16, 32] right[16, 32]'. Both map (row, column) to a packed chunk.
    template <class Left, class Right>
    static __device__ __forceinline__ void add_dots(Dots &dots, Left left, Right right) {
#pragma unroll 1
        for (int column = 0; column < Dots::depth; column += chunk_size) {
#pragma unroll
            for (int j = 0; j < 8; j++) {
                int block = j / 4, i = j % 4;
                Chunk a = unpack(left(fragment_row() + 8 * (i / 2), column));
                Chunk b = unpack(right(8 * block + 2 * lane_in_quad() + i % 2, column));
                float sum = 0;
#pragma unroll
                for (int k = 0; k < chunk_size; k++)
                    sum += a[k] * b[k];
                dots.at[block][i] += sum;
            }
        }
    }

    // tile += left[16, 16] right[16, 64]. `left` maps (row, column) to one float.
    template <class Left, class Right>
    static __device__ __forceinline__ void add_tile(WarpTile &tile, Left left, Right right) {
#pragma unroll 2
        for (int k = 0; k < WarpTile::depth; k++) {
            float a[] = {left(fragment_row(), k), left(fragment_row() + 8, k)};
#pragma unroll
            for (int side = 0; side < 2; side++) {
                Chunk b = unpack(right(k, tile_column(side)));
#pragma unroll
                for (int i = 0; i < chunk_size; i++) {
                    tile.chunks[0][side][i] += a[0] * b[i];
                    tile.chunks[1][side][i] += a[1] * b[i];
                }
            }
        }
    }
};

#if LYRE_HAS_SM80
template <>
struct WarpProducts<bfloat16> {
    template <class Left, class Right>
    static __device__ __forceinline__ void add_dots(Dots &dots, Left left, Right right) {
        int row = fragment_row(), column = lane_in_quad() * chunk_size;
        uint4 upper = left(row, column).pairs, lower = left(row + 8, column).pairs;
        const uint32_t first[] = {upper.x, lower.x, upper.y, lower.y};
        const uint32_t second[] = {upper.z, lower.z, upper.w, lower.w};
#pragma unroll
        for (int block = 0; block < 2; block++) {
            uint4 b = right(8 * block + row, column).pairs;
            mma_16x8x16(dots.at[block], first, b.x, b.y);
            mma_16x8x16(dots.at[block], second, b.z, b.w);
        }
    }

    // A lane loads one chunk from each of its four rows k. Element i of the eight chunks across
    // the warp is the right operand of mma number i.
    template <class Left, class Right>
    static __device__ __forceinline__ void add_tile(WarpTile &tile, Left left, Right right) {
        int row = fragment_row(), k = 2 * lane_in_quad();
        int column = (4 * (row % 2) + row / 2) * chunk_size; // so that results are tile_column's
        uint32_t a[4], b[4][4];
#pragma unroll
        for (int j = 0; j < 4; j++) {
            uint4 pairs = right(k + j % 2 + 8 * (j / 2), column).pairs;
            b[j][0] = pairs.x, b[j][1] = pairs.y, b[j][2] = pairs.z, b[j][3] = pairs.w;
            int a_row = row + 8 * (j % 2), a_column = k + 8 * (j / 2);
            a[j] = pack_bf16(left(a_row, a_column), left(a_row, a_column + 1));
        }
        auto &sums = tile.chunks;
#pragma unroll
        for (int i = 0; i < chunk_size; i++) {
            uint32_t halves = i % 2 ? 0x7632 : 0x5410;
            float c[] = {sums[0][0][i], sums[0][1][i], sums[1][0][i], sums[1][1][i]};
            mma_16x8x16(c, a, permute_bytes(b[0][i / 2], b[1][i / 2], halves),
                        permute_bytes(b[2][i / 2], b[3][i / 2], halves));
            sums[0][0][i] = c[0], sums[0][1][i] = c[1], sums[1][0][i] = c[2], sums[1][1][i] = c[3];
        }
    }
};
#endif

} // namespace lyre
