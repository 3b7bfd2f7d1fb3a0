// Inline PTX for sm_90a: warpgroup products, the tensor copy engine and its barriers.
// The emulator replaces this header.
#pragma once

#include <cstdint>
#include <cuda.h>

namespace lyre {

// True in one lane of a whole warp, always the same. Under a test of the lane number instead, the
// compiler wraps every copy-engine instruction in a slow loop over the active lanes.
__device__ __forceinline__ bool elect_one() {
    uint32_t elected;
    asm volatile("{ .reg .pred p; elect.sync _|p, 0xFFFFFFFF; selp.b32 %0, 1, 0, p; }"
                 : "=r"(elected));
    return elected;
}

// Makes this thread's writes to shared memory visible to wgmma and the copy engine.
__device__ __forceinline__ void fence_async_proxy() {
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

// Needed before the first wgmma, and after other code has touched its registers.
__device__ __forceinline__ void wgmma_fence() {
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

__device__ __forceinline__ void wgmma_commit() {
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

template <int Pending>
__device__ __forceinline__ void wgmma_wait() {
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Pending) : "memory");
}

// Stops the compiler from moving uses of an accumulator across a wgmma fence or wait.
template <int Blocks>
__device__ __forceinline__ void pin_registers(float (&c)[Blocks][4]) {
#pragma unroll
    for (int i = 0; i < Blocks; i++)
        asm volatile("" : "+f"(c[i][0]), "+f"(c[i][1]), "+f"(c[i][2]), "+f"(c[i][3])::"memory");
}

#define LYRE_C4(i) "+f"(c[i][0]), "+f"(c[i][1]), "+f"(c[i][2]), "+f"(c[i][3])
#define LYRE_C32(i)                                                                                \
    LYRE_C4(i), LYRE_C4(i + 1), LYRE_C4(i + 2), LYRE_C4(i + 3), LYRE_C4(i + 4), LYRE_C4(i + 5),    \
        LYRE_C4(i + 6), LYRE_C4(i + 7)
#define LYRE_FIRST_32                                                                              \
    "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, "   \
    "%20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
#define LYRE_SECOND_32                                                                             \
    "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, %48, %49, "   \
    "%50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"

// c[64, n] = a[64, 16] b[16, n] (+ c where `add`), in bfloat16 with float sums; c[i] is columns
// 8i to 8i + 7 as in mma_16x8x16. 64-bit operands are shared-memory matrix descriptors. `a` is
// contiguous along k, and so is `b` unless `AlongN`.
template <bool AlongN>
__device__ __forceinline__ void wgmma(float (&c)[8][4], const uint32_t (&a)[4], uint64_t b,
                                      bool add) {
    asm volatile("{ .reg .pred p; setp.ne.b32 p, %37, 0;\n"
                 "wgmma.mma_async.sync.aligned.m64n64k16.f32.bf16.bf16 {" LYRE_FIRST_32 "}, "
                 "{%32, %33, %34, %35}, %36, p, 1, 1, %38; }"
                 : LYRE_C32(0)
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b), "r"(int{add}),
                   "n"(int{AlongN}));
}

template <bool AlongN>
__device__ __forceinline__ void wgmma(float (&c)[8][4], uint64_t a, uint64_t b, bool add) {
    asm volatile("{ .reg .pred p; setp.ne.b32 p, %34, 0;\n"
                 "wgmma.mma_async.sync.aligned.m64n64k16.f32.bf16.bf16 {" LYRE_FIRST_32 "}, "
                 "%32, %33, p, 1, 1, 0, %35; }"
                 : LYRE_C32(0)
                 : "l"(a), "l"(b), "r"(int{add}), "n"(int{AlongN}));
}

template <bool AlongN>
__device__ __forceinline__ void wgmma(float (&c)[16][4], uint64_t a, uint64_t b, bool add) {
    asm volatile("{ .reg .pred p; setp.ne.b32 p, %66, 0;\n"
                 "wgmma.mma_async.sync.aligned.m64n128k16.f32.bf16.bf16 {" LYRE_FIRST_32
                 ", " LYRE_SECOND_32 "}, %64, %65, p, 1, 1, 0, %67; }"
                 : LYRE_C32(0), LYRE_C32(8)
                 : "l"(a), "l"(b), "r"(int{add}), "n"(int{AlongN}));
}

#undef LYRE_C4
#undef LYRE_C32
#undef LYRE_FIRST_32
#undef LYRE_SECOND_32

// The inverse of load_matrices.
__device__ __forceinline__ void store_matrices(uint32_t row, const uint32_t (&from)[4]) {
    asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(row),
                 "r"(from[0]), "r"(from[1]), "r"(from[2]), "r"(from[3])
                 : "memory");
}

// Named barriers 1 to 15, each between `threads` threads of the block.
__device__ __forceinline__ void named_barrier_wait(int id, int threads) {
    asm volatile("bar.sync %0, %1;" ::"r"(id), "r"(threads) : "memory");
}

__device__ __forceinline__ void named_barrier_arrive(int id, int threads) {
    asm volatile("bar.arrive %0, %1;" ::"r"(id), "r"(threads) : "memory");
}

template <int Registers>
__device__ __forceinline__ void grow_registers() {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(Registers));
}

template <int Registers>
__device__ __forceinline__ void shrink_registers() {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(Registers));
}

// Clusters: blocks that run together and can reach each other's shared memory.
__device__ __forceinline__ uint32_t cluster_rank() {
    uint32_t rank;
    asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(rank));
    return rank;
}

__device__ __forceinline__ void cluster_sync() {
    asm volatile("barrier.cluster.arrive;\nbarrier.cluster.wait;" ::: "memory");
}

// An mbarrier is 8 bytes of shared memory. A phase ends when its arrivals and bytes are all in.
__device__ __forceinline__ void mbarrier_init(uint32_t barrier, int arrivals) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(barrier), "r"(arrivals)
                 : "memory");
}

// Publishes initialised mbarriers. Other threads may use them after a barrier.
__device__ __forceinline__ void mbarrier_init_fence() {
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
}

__device__ __forceinline__ void mbarrier_arrive(uint32_t barrier) {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(barrier) : "memory");
}

// Arrives at the barrier with this address in block `rank` of the cluster.
__device__ __forceinline__ void mbarrier_arrive_at(uint32_t barrier, uint32_t rank) {
    asm volatile("{ .reg .b32 remote; mapa.shared::cluster.u32 remote, %0, %1;\n"
                 "mbarrier.arrive.shared::cluster.b64 _, [remote]; }" ::"r"(barrier),
                 "r"(rank)
                 : "memory");
}

__device__ __forceinline__ void mbarrier_arrive_expecting(uint32_t barrier, uint32_t bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes)
                 : "memory");
}

// Waits for the phase of this parity to end. On a new barrier, parity 1 counts as ended.
__device__ __forceinline__ void mbarrier_wait(uint32_t barrier, uint32_t parity) {
    asm volatile("{ .reg .pred p;\n"
                 "again: mbarrier.try_wait.parity.shared::cta.b64 p, [%0], %1;\n"
                 "@!p bra again; }" ::"r"(barrier),
                 "r"(parity)
                 : "memory");
}

// Loads the box of `map` at (column, row), with zeros outside the tensor, and counts its bytes on
// `barrier`.
__device__ __forceinline__ void tile_load(uint32_t to, const CUtensorMap *map, int column, int row,
                                          uint32_t barrier) {
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes "
                 "[%0], [%1, {%2, %3}], [%4];" ::"r"(to),
                 "l"(map), "r"(column), "r"(row), "r"(barrier)
                 : "memory");
}

// The same into every block of the cluster whose bit is in `ranks`, each on its own barrier.
__device__ __forceinline__ void tile_load_multicast(uint32_t to, const CUtensorMap *map, int column,
                                                    int row, uint32_t barrier, uint16_t ranks) {
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 ".multicast::cluster [%0], [%1, {%2, %3}], [%4], %5;" ::"r"(to),
                 "l"(map), "r"(column), "r"(row), "r"(barrier), "h"(ranks)
                 : "memory");
}

// Stores a box in the background, leaving out what lies outside the tensor.
__device__ __forceinline__ void tile_store(const CUtensorMap *map, int column, int row,
                                           uint32_t from) {
    asm volatile(
        "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];" ::"l"(map),
        "r"(column), "r"(row), "r"(from)
        : "memory");
}

__device__ __forceinline__ void tile_store_commit() {
    asm volatile("cp.async.bulk.commit_group;" ::: "memory");
}

// Waits until all but `Pending` of this thread's groups of stores have read their shared memory.
template <int Pending>
__device__ __forceinline__ void tile_store_wait_read() {
    asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(Pending) : "memory");
}

} // namespace lyre
