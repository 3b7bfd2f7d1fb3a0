// A persistent Hopper product whose epilogue hides behind the next tile's arithmetic.
//
// out[rows, columns] = a[rows, depth] b, in tiles of 128 x 128. A block is three warpgroups. One
// thread of the first feeds a ring of stages through the copy engine. The other two take the tiles
// in turn: while one has the tensor cores, the other runs its epilogue. In a cluster of two blocks,
// which work side by side, each loads half of the rows of `a` for both.
#pragma once

#include "cuda/kernels/grid.cuh"
#include "cuda/kernels/wgmma_layout.cuh"
#include "cuda/ptx.cuh"
#include "cuda/ptx_hopper.cuh"

namespace lyre::product {

constexpr int tile_size = 128, stages = 5, threads = 3 * 128;
constexpr uint32_t panel_bytes = 64 * panel_row_bytes; // a stage is two of `a` and two of `b`
constexpr uint32_t stage_bytes = 4 * panel_bytes;
// A warp's results leave in slabs of 16 rows and 64 columns, so warps never wait for each other.
constexpr int slab_rows = 16, slabs = 4;
constexpr uint32_t slab_bytes = slab_rows * panel_row_bytes;

struct Shared {
    char ring[stages][stage_bytes];
    char warp_slabs[8][slabs][slab_bytes];
    uint64_t full[stages], empty[stages], slabs_full[8];
};
static_assert(sizeof(Shared) <= 227 * 1024);

struct Operands {
    CUtensorMap a, b;
    int column_tiles, tiles, depth;
};

// [half of the rows][8 columns][as in mma_16x8x16]
using Accumulators = float[2][tile_size / 8][4];

// A consumer warp's part of a tile. Slab s is rows half s / 2 and columns half s % 2.
struct WarpTile {
    int row, column; // of the tile
    int warp;        // 0 to 7

    __device__ int slab_row(int slab) const {
        return row + slab / 2 * 64 + warp % 4 * slab_rows;
    }
    __device__ int slab_column(int slab) const {
        return column + slab % 2 * panel_columns;
    }
    __device__ uint32_t buffer(int index) const {
        return shared_address(shared_memory<Shared>()->warp_slabs[warp][index]);
    }
    // This lane's address for load_matrices or store_matrices on columns 16 * pair onwards.
    __device__ uint32_t fragment(int index, int pair) const {
        return buffer(index) + panel_offset(threadIdx.x % 16, 2 * pair + threadIdx.x % 32 / 16);
    }
};

struct RingPosition {
    uint32_t stage = 0, parity = 0;

    __device__ void next() {
        stage = stage + 1 == stages ? 0 : stage + 1;
        parity ^= stage == 0;
    }
    __device__ void advance(uint32_t steps) {
        parity ^= (stage + steps) / stages % 2;
        stage = (stage + steps) % stages;
    }
};

// `b` is stored [depth, columns] where AlongN, and otherwise [columns, depth].
template <bool AlongN, int Cluster>
__device__ void produce(const Operands &operands, Shared &shared) {
    const uint32_t rank = Cluster > 1 ? cluster_rank() : 0;
    RingPosition ring;
    for (int tile = blockIdx.x; tile < operands.tiles; tile += gridDim.x) {
        int row = tile / operands.column_tiles * tile_size;
        int column = tile % operands.column_tiles * tile_size;
        for (int k = 0; k < operands.depth; k += panel_columns, ring.next()) {
            uint32_t to = shared_address(shared.ring[ring.stage]);
            uint32_t full = shared_address(&shared.full[ring.stage]);
            mbarrier_wait(shared_address(&shared.empty[ring.stage]), ring.parity ^ 1);
            mbarrier_arrive_expecting(full, stage_bytes);
            if constexpr (Cluster == 1)
                tile_load(to, &operands.a, k, row, full);
            else
                tile_load_multicast(to + rank * panel_bytes, &operands.a, k, row + 64 * rank, full,
                                    0b11);
            tile_load(to + 2 * panel_bytes, &operands.b, AlongN ? column : k, AlongN ? k : column,
                      full);
            if constexpr (AlongN)
                tile_load(to + 3 * panel_bytes, &operands.b, column + panel_columns, k, full);
        }
    }
}

// Both blocks of a cluster write into a stage, so both must hear that it is free.
template <int Cluster>
__device__ void release(Shared &shared, uint32_t stage) {
    uint32_t lane = threadIdx.x % 32, empty = shared_address(&shared.empty[stage]);
    if (Cluster == 1 && lane == 0)
        mbarrier_arrive(empty);
    else if (Cluster > 1 && lane < Cluster)
        mbarrier_arrive_at(empty, lane);
}

template <bool AlongN>
__device__ __forceinline__ void multiply_stage(Accumulators &c, uint32_t stage) {
    uint64_t a = panel_descriptor(stage);
    uint64_t b = panel_descriptor(stage + 2 * panel_bytes, AlongN ? panel_bytes : 16);
    wgmma_fence();
#pragma unroll
    for (int k = 0; k < 4; k++)
#pragma unroll
        for (int half = 0; half < 2; half++)
            wgmma<AlongN>(c[half], a + half * (panel_bytes >> 4) + k * k_step_along_row,
                          b + k * (AlongN ? k_step_down_rows : k_step_along_row), true);
    wgmma_commit();
}

template <bool AlongN, int Cluster, class Epilogue>
__device__ void consume(const Operands &operands, Shared &shared, int warp,
                        const Epilogue &epilogue) {
    const int group = warp / 4, steps = operands.depth / panel_columns;
    const int my_turn = 1 + group, other_turn = 2 - group; // named barriers
    RingPosition ring;
    ring.advance(group * steps);
    uint32_t round = 0;
    for (int tile = blockIdx.x + group * gridDim.x; tile < operands.tiles;
         tile += 2 * gridDim.x, round++) {
        const WarpTile mine{tile / operands.column_tiles * tile_size,
                            tile % operands.column_tiles * tile_size, warp};
        Accumulators c;
        epilogue.begin(c, mine);
        pin_registers(c[0]);
        pin_registers(c[1]);
        if (group + round > 0)
            named_barrier_wait(my_turn, 256);
        uint32_t previous = 0;
#pragma unroll 1
        for (int step = 0; step < steps; step++, ring.next()) {
            mbarrier_wait(shared_address(&shared.full[ring.stage]), ring.parity);
            multiply_stage<AlongN>(c, shared_address(shared.ring[ring.stage]));
            wgmma_wait<1>();
            if (step > 0)
                release<Cluster>(shared, previous);
            previous = ring.stage;
        }
        if (tile + static_cast<int>(gridDim.x) < operands.tiles)
            named_barrier_arrive(other_turn, 256);
        wgmma_wait<0>();
        pin_registers(c[0]);
        pin_registers(c[1]);
        release<Cluster>(shared, previous);
        ring.advance(steps); // past the other group's tile
        epilogue.finish(c, mine, round);
    }
    if (elect_one())
        tile_store_wait_read<0>();
}

template <int Cluster>
__device__ void sync_cluster() {
    if constexpr (Cluster > 1)
        cluster_sync();
    else
        __syncthreads();
}

// An Epilogue has `along_n`, `begin`, which gives the accumulators their first values, and
// `finish`.
template <int Cluster, class Epilogue>
__global__ void __launch_bounds__(threads, 1)
    kernel(const __grid_constant__ Operands operands, const __grid_constant__ Epilogue epilogue) {
    if constexpr (LYRE_HAS_SM90A && Cluster > 0) {
        Shared &shared = *shared_memory<Shared>();
        const int warp = __shfl_sync(~0U, threadIdx.x / 32, 0);
        if (threadIdx.x == 0) {
            for (int stage = 0; stage < stages; stage++) {
                mbarrier_init(shared_address(&shared.full[stage]), 1);
                mbarrier_init(shared_address(&shared.empty[stage]), 4 * Cluster);
            }
            for (uint64_t &barrier : shared.slabs_full)
                mbarrier_init(shared_address(&barrier), 1);
            mbarrier_init_fence();
        }
        sync_cluster<Cluster>();
        if (warp < 4) {
            shrink_registers<40>();
            if (warp == 0 && elect_one())
                produce<Epilogue::along_n, Cluster>(operands, shared);
        } else {
            grow_registers<232>();
            consume<Epilogue::along_n, Cluster>(operands, shared, warp - 4, epilogue);
        }
        if constexpr (Cluster > 1) // the other block may still arrive at our barriers
            cluster_sync();
    }
}

} // namespace lyre::product
