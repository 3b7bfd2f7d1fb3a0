// What attention's three kernels share. In each, a block owns up to `rows` rows of one song and
// head, keeps their operands close, and streams the song's other rows past them in pairs of tiles.
// The grid is (row tiles, heads, songs + 1): long songs first, and a last slice for filler rows.
#pragma once

#include <cmath>

#include "cuda/kernels/attention_engines.cuh"
#include "cuda/kernels/grid.cuh"
#include "cuda/kernels/tensor_map.cuh"

namespace lyre {

// A matrix [rows, parts, hidden] that tiles are loaded from.
struct TileSource {
    CUtensorMap map;
    const void *matrix;
    int parts;
};

__device__ __forceinline__ float quad_sum(float value) {
    value += __shfl_xor_sync(~0U, value, 1);
    return value + __shfl_xor_sync(~0U, value, 2);
}

template <class Engine, int Warps, int OwnTiles>
struct AttentionBlock {
    using T = typename Engine::Element;
    using Rows = typename Engine::Rows;
    using Scores = float[Engine::step / 8][4];
    using Sums = float[Engine::head / 8][4];
    static constexpr int head = Engine::head, step = Engine::step, stages = Engine::stages;
    static constexpr int threads = 32 * Warps, rows = 16 * Warps;
    static constexpr float score_scale = head == 64 ? 0.125F : 0.17677669529663687F;
    static constexpr float exponent_scale = score_scale * 1.4426950408889634F; // for exp2
    static_assert(head == 32 || head == 64);

    int song, start, length; // the song, its first row in the batch, and its tokens
    int first;               // the block's first row, counted within the song
    int hidden;
    int warp, g, t;

    // Shared memory holds the stages, the block's own tiles, barriers, and then a kernel's extras.
    static constexpr bool uses_copy_engine = Engine::loader == Loader::copy_engine;
    static constexpr int own_barrier = stages, barrier_bytes = 64;
    static constexpr size_t tile_bytes = Rows::row_bytes * (2 * stages * step + OwnTiles * rows);
    static constexpr size_t shared_bytes = tile_bytes + barrier_bytes;

    __device__ static uint32_t barrier(int index) {
        return shared_address(shared_memory<char>() + tile_bytes + index * sizeof(uint64_t));
    }
    __device__ static Rows streamed(int stage, int which) {
        return Rows{shared_memory<char>()}.below((2 * stage + which) * step);
    }
    __device__ static Rows own(int which) {
        return streamed(stages, 0).below(which * rows);
    }
    __device__ Rows warp_rows(int which) const {
        return own(which).below(16 * warp);
    }

    static Grid grid(const lyre_attention &op, size_t extra_bytes = 0) {
        return {dim3(ceil_div(op.batch.max_length, rows), op.heads, op.batch.songs + 1), threads,
                shared_bytes + extra_bytes};
    }
    static TileSource source(Context &context, const lyre_attention &op, const void *matrix,
                             int parts) {
        TileSource source{{}, matrix, parts};
        if (uses_copy_engine)
            source.map = map_matrix(context, matrix, op.batch.rows, parts * op.heads * head, step);
        return source;
    }

    __device__ explicit AttentionBlock(const lyre_attention &op)
        : first(blockIdx.x * rows), hidden(op.heads * head),
          // The shuffle tells the compiler that a warp's branches on this are uniform.
          warp(__shfl_sync(~0U, threadIdx.x / 32, 0)), g(threadIdx.x % 32 / 4), t(threadIdx.x % 4) {
        song = is_filler() ? op.batch.songs : op.batch.longest_first[blockIdx.z];
        start = op.batch.offsets[song];
        length = (is_filler() ? op.batch.rows : op.batch.offsets[song + 1]) - start;
    }

    __device__ static bool is_filler() {
        return blockIdx.z + 1 == gridDim.z;
    }
    // Whole groups of four warps sit out together, as wgmma requires.
    __device__ bool has_work() const {
        return Warps == 4 || first + warp / 4 * 64 < length;
    }
    // This thread's upper (0) or lower (1) row, counted within the song.
    __device__ int row(int half) const {
        return first + 16 * warp + g + 8 * half;
    }

    // The song's first element of this head, in a matrix of `parts` times hidden columns.
    template <class Element>
    __device__ Element *head_of(Element *matrix, int parts, int part) const {
        return matrix + (static_cast<size_t>(start) * parts + part) * hidden + blockIdx.y * head;
    }
    // Comes before any load. The block will load `own_loads` tiles of its own rows.
    __device__ void expect_loads(int own_loads) const {
        if constexpr (uses_copy_engine)
            if (warp == 0 && elect_one()) {
                for (int stage = 0; stage < stages; stage++)
                    mbarrier_init(barrier(stage), 2);
                mbarrier_init(barrier(own_barrier), own_loads);
                mbarrier_init_fence();
                fence_async_proxy();
            }
    }

    // Rows past the song's end arrive as zeros, or from the copy engine as the next song's rows.
    template <int Count>
    __device__ void load(Rows tile, const TileSource &source, int part, int from_row,
                         int barrier_index) const {
        if constexpr (uses_copy_engine) {
            if (warp != 0 || !elect_one())
                return;
            mbarrier_arrive_expecting(barrier(barrier_index), Count * Rows::row_bytes);
#pragma unroll
            for (int box = 0; box < Count; box += step)
                tile_load(shared_address(tile.below(box).start), &source.map,
                          part * hidden + blockIdx.y * head, start + from_row + box,
                          barrier(barrier_index));
        } else {
            int stride = source.parts * hidden;
            const T *from = head_of(static_cast<const T *>(source.matrix), source.parts, part);
            load_tile<Count, threads>(tile, from + from_row * stride, stride, length - from_row);
        }
    }
    __device__ void load_own(Rows tile, const TileSource &source, int part) const {
        load<rows>(tile, source, part, first, own_barrier);
    }
    __device__ void load_streamed(int stage, int which, const TileSource &source, int part,
                                  int from) const {
        load<step>(streamed(stage, which), source, part, from, stage);
    }

    // Also beside the copy engine, since the key kernel's notes always come by cp.async.
    __device__ static void commit_copies() {
        if constexpr (Engine::loader != Loader::plain)
            copy_async_commit();
    }
    template <int Pending>
    __device__ static void await_copies() {
        if constexpr (Engine::loader != Loader::plain)
            copy_async_wait<Pending>();
    }

    // Starts the first stages behind the caller's loads of its own tiles, and waits for the latter.
    template <class Load>
    __device__ void start_stream(Load load_stage) const {
        if constexpr (stages > 1) {
            commit_copies();
#pragma unroll
            for (int stage = 0; stage < stages - 1; stage++) {
                if (stage * step < length)
                    load_stage(stage, stage * step);
                commit_copies();
            }
            await_copies<stages - 1>();
        }
        __syncthreads();
        if constexpr (uses_copy_engine)
            mbarrier_wait(barrier(own_barrier), 0);
    }

    // One block barrier a step both publishes this stage and frees the one before it. `use_stage`
    // calls its last argument, which refills that one, once its own first products are under way.
    template <class Load, class Use>
    __device__ void stream(Load load_stage, Use use_stage) const {
        int stage = 0, free_stage = stages - 1, parity = 0;
#pragma unroll 1
        for (int from = 0; from < length; from += step) {
            auto refill = [&] {
                if (int ahead = from + (stages - 1) * step; ahead < length)
                    load_stage(free_stage, ahead);
                commit_copies();
            };
            auto refill_if_async = [&] {
                if constexpr (uses_copy_engine)
                    refill();
            };
            await_copies<stages - 2>();
            __syncthreads();
            if constexpr (uses_copy_engine)
                mbarrier_wait(barrier(stage), parity);
            else
                refill();
            if constexpr (stages == 1)
                __syncthreads();
            if (has_work())
                use_stage(stage, from, refill_if_async);
            else
                refill_if_async();
            free_stage = stage;
            stage = stage + 1 == stages ? 0 : stage + 1;
            parity ^= stage == 0;
        }
        if constexpr (uses_copy_engine) // until here another warp's wgmma may read our own tiles
            __syncthreads();
    }

    __device__ void hide_columns_past_end(Scores &scores, int from) const {
        if (from + step <= length)
            return;
        int left = length - from - 2 * t;
#pragma unroll
        for (int e = 0; e < step / 2; e++)
            if (e / 4 * 8 + e % 2 >= left)
                scores[e / 4][e % 4] = -INFINITY;
    }

    // Each of a row pair's four lanes looks after one dropout word a step, and shares it.
    __device__ int keep_row() const {
        return row(t % 2);
    }
    __device__ int keep_word(int from) const {
        return from / 32 + t / 2 % (step / 32);
    }
    __device__ KeepBits<step> share_keep_bits(uint32_t word) const {
        KeepBits<step> keep;
#pragma unroll
        for (int owner = 0; owner < step / 16; owner++)
            keep.words[owner % 2][owner / 2] = __shfl_sync(~0U, word, owner, 4) >> 2 * t;
        return keep;
    }

    // Passes through the warp's rows of own tile `which`, so that global stores are 16 bytes wide.
    // Rows past the song's end are left there as zeros.
    __device__ void store(const Sums &sums, float upper_scale, float lower_scale, int which,
                          void *matrix, int parts, int part) const {
        Rows tile = warp_rows(which);
        __syncwarp();
#pragma unroll
        for (int half = 0; half < 2; half++) {
            bool real = row(half) < length;
            float scale = half ? lower_scale : upper_scale;
#pragma unroll
            for (int n = 0; n < head / 8; n++)
                tile.set_pair(g + 8 * half, 8 * n + 2 * t, real ? sums[n][2 * half] * scale : 0,
                              real ? sums[n][2 * half + 1] * scale : 0);
        }
        __syncwarp();
        T *to = head_of(static_cast<T *>(matrix), parts, part);
        int lane = threadIdx.x % 32, column = lane % Rows::chunks * Rows::chunk_columns;
#pragma unroll
        for (int pass = 0; pass < 16; pass += 32 / Rows::chunks) {
            int tile_row = pass + lane / Rows::chunks, song_row = first + 16 * warp + tile_row;
            if (song_row < length)
                *reinterpret_cast<uint4 *>(to + (song_row * parts * hidden + column)) =
                    tile.template at<uint4>(tile_row, column);
        }
    }

    __device__ void zero_filler(void *matrix, int parts, int part) const {
        T *to = head_of(static_cast<T *>(matrix), parts, part);
        int column = threadIdx.x % Rows::chunks * Rows::chunk_columns;
        for (int filler = (blockIdx.x * threads + threadIdx.x) / Rows::chunks; filler < length;
             filler += gridDim.x * threads / Rows::chunks)
            *reinterpret_cast<uint4 *>(to + (filler * parts * hidden + column)) = uint4{};
    }
};

} // namespace lyre
