// Replaces cuda/ptx_hopper.cuh.
#pragma once

#include "tests/emulator/shim/language.hpp"

namespace lyre {

inline void fence_async_proxy() {
    emulator::fence_async_proxy();
}

inline void wgmma_fence() {
    emulator::wgmma_fence();
}

inline void wgmma_commit() {
    emulator::wgmma_commit();
}

template <int Pending>
void wgmma_wait() {
    emulator::wgmma_wait(Pending);
}

template <int Blocks>
void pin_registers(float (&)[Blocks][4]) {}

template <bool AlongN, int Blocks>
void wgmma(float (&c)[Blocks][4], const uint32_t (&a)[4], uint64_t b, bool add) {
    emulator::wgmma({c[0], 8 * Blocks, a, 0, b, AlongN, add});
}

template <bool AlongN, int Blocks>
void wgmma(float (&c)[Blocks][4], uint64_t a, uint64_t b, bool add) {
    emulator::wgmma({c[0], 8 * Blocks, nullptr, a, b, AlongN, add});
}

inline void store_matrices(uint32_t row, const uint32_t (&from)[4]) {
    emulator::store_matrices(row, from);
}

inline void named_barrier_wait(int id, int threads) {
    emulator::named_barrier(id, threads, true);
}

inline void named_barrier_arrive(int id, int threads) {
    emulator::named_barrier(id, threads, false);
}

template <int Registers>
void grow_registers() {
    emulator::set_register_count(Registers);
}

template <int Registers>
void shrink_registers() {
    emulator::set_register_count(Registers);
}

// Not lane 0, which the manual does not promise.
inline bool elect_one() {
    __syncwarp();
    return threadIdx.x % 32 == 5;
}

inline uint32_t cluster_rank() {
    return emulator::rank_in_cluster();
}

inline void cluster_sync() {
    emulator::sync_cluster();
}

inline void mbarrier_init(uint32_t barrier, int arrivals) {
    emulator::mbarrier_init(barrier, arrivals);
}

inline void mbarrier_init_fence() {}

inline void mbarrier_arrive(uint32_t barrier) {
    emulator::mbarrier_arrive(barrier, cluster_rank(), 0);
}

inline void mbarrier_arrive_at(uint32_t barrier, uint32_t rank) {
    emulator::mbarrier_arrive(barrier, rank, 0);
}

inline void mbarrier_arrive_expecting(uint32_t barrier, uint32_t bytes) {
    emulator::mbarrier_arrive(barrier, cluster_rank(), bytes);
}

inline void mbarrier_wait(uint32_t barrier, uint32_t parity) {
    emulator::mbarrier_wait(barrier, parity);
}

inline void tile_load(uint32_t to, const CUtensorMap *map, int column, int row, uint32_t barrier) {
    emulator::tile_load(to, map, column, row, barrier, 1U << cluster_rank());
}

inline void tile_load_multicast(uint32_t to, const CUtensorMap *map, int column, int row,
                                uint32_t barrier, uint16_t ranks) {
    emulator::tile_load(to, map, column, row, barrier, ranks);
}

inline void tile_store(const CUtensorMap *map, int column, int row, uint32_t from) {
    emulator::tile_store(map, column, row, from);
}

inline void tile_store_commit() {
    emulator::tile_store_commit();
}

template <int Pending>
void tile_store_wait_read() {
    emulator::tile_store_wait_read(Pending);
}

} // namespace lyre
