// Attention's gradients. With p = softmax, recomputed from the saved log sums, and m the keep bits:
//   d_v = (m p)' d_out     d_s = p (m (d_out v') - rowsum(d_out out))     d_q = d_s k    d_k = d_s'
//   q
// up to constant factors. One kernel gives a block its own queries and sums d_q; a second gives it
// its own keys, works on the transposed scores and sums d_k and d_v. That repeats two of the five
// products, but no sum crosses a block, so there are no atomics and the bits never change.
#include "cuda/kernels/attention_block.cuh"
#include "cuda/kernels/kernels.cuh"

namespace lyre {
namespace {

struct Backward {
    TileSource qkv, out, d_out;
    AttentionSaved saved;
    float *row_sums;      // [heads, rows] rowsum(d_out out) / dropout's scale
    float *bias_partials; // [songs, row tiles, parts, hidden]
};

template <class Block>
__device__ float *bias_partial(const Block &block, const Backward &backward, int parts, int part) {
    size_t tile = blockIdx.z * gridDim.x + blockIdx.x;
    return backward.bias_partials + (tile * parts + part) * block.hidden + blockIdx.y * Block::head;
}

// The column sums of own tile `which`, as Block::store left it.
template <class Block>
__device__ void sum_columns(const Block &block, int which, float *partial) {
    int column = threadIdx.x % 32 * 2;
    float2 sum = {0, 0};
    if (column < Block::head) {
#pragma unroll
        for (int row = 0; row < 16; row++) {
            float2 pair = block.warp_rows(which).pair(row, column);
            sum = {sum.x + pair.x, sum.y + pair.y};
        }
    }
    __syncwarp();
    if (column < Block::head) // the warp's rows have served, and now hold its sums
        reinterpret_cast<float2 *>(block.warp_rows(which).start)[column / 2] = sum;
    __syncthreads();
    if (threadIdx.x < Block::head) {
        float total = 0;
#pragma unroll
        for (int row = 0; row < Block::rows; row += 16)
            total += reinterpret_cast<float *>(block.own(which).below(row).start)[threadIdx.x];
        partial[threadIdx.x] = total;
    }
}

template <class Block>
__device__ void zero_columns(float *partial) {
    if (threadIdx.x < Block::head)
        partial[threadIdx.x] = 0;
}

template <class Block>
__device__ float row_dot(const Block &block, typename Block::Rows a, typename Block::Rows b,
                         int half) {
    float sum = 0;
#pragma unroll
    for (int n = 0; n < Block::head / 8; n++) {
        float2 x = a.pair(block.g + 8 * half, 8 * n + 2 * block.t);
        float2 y = b.pair(block.g + 8 * half, 8 * n + 2 * block.t);
        sum = fmaf(x.x, y.x, fmaf(x.y, y.y, sum));
    }
    return quad_sum(sum);
}

template <class Engine, int Warps>
__device__ __forceinline__ void query_gradients(const lyre_attention &op,
                                                const Backward &backward) {
    using Block = AttentionBlock<Engine, Warps, 2>;
    const Block block(op);
    if (block.is_filler())
        return block.zero_filler(op.d_qkv, 3, 0);
    if (block.first >= block.length)
        return zero_columns<Block>(bias_partial(block, backward, 1, 0));

    auto keep_words = [](int stage) {
        return reinterpret_cast<uint32_t *>(shared_memory<char>() + Block::shared_bytes) +
               stage * Block::threads;
    };
    auto load_keys = [&](int stage, int from) {
        block.load_streamed(stage, 0, backward.qkv, 1, from);
        block.load_streamed(stage, 1, backward.qkv, 2, from);
        uint32_t *word = keep_words(stage) + threadIdx.x;
        if (op.dropout.threshold && block.keep_row() < block.length)
            copy_in<Block::Rows::is_bf16>(
                word,
                backward.saved.keep_word(op, block.keep_word(from), block.start + block.keep_row()),
                true);
        else
            *word = ~0U;
    };
    // `out` is needed only once, so it borrows the stage that the stream fills last.
    static_assert(Block::rows <= 2 * Block::step);
    const auto out_tile = block.streamed(Block::stages - 1, 0);
    block.expect_loads(3);
    block.load_own(block.own(0), backward.qkv, 0);
    block.load_own(block.own(1), backward.d_out, 0);
    block.load_own(out_tile, backward.out, 0);
    const int head_start = blockIdx.y * op.batch.rows + block.start;
    float log_sum[2], row_sum[2];
#pragma unroll
    for (int half = 0; half < 2; half++)
        log_sum[half] =
            backward.saved.log_sums[head_start + min(block.row(half), block.length - 1)];
    block.start_stream(load_keys);

    const float dropout_scale = lyre_dropout_scale(op.dropout);
#pragma unroll
    for (int half = 0; half < 2; half++) {
        row_sum[half] = row_dot(block, block.warp_rows(1), out_tile.below(16 * block.warp), half) /
                        dropout_scale;
        if (block.t == 0 && block.row(half) < block.length)
            backward.row_sums[head_start + block.row(half)] = row_sum[half];
    }
    const auto queries = Engine::operand(block.own(0), block.warp);
    const auto d_out = Engine::operand(block.own(1), block.warp);
    typename Block::Sums d_queries = {};
    block.stream(load_keys, [&](int stage, int from, auto refill) {
        typename Block::Scores p, d_p;
        Engine::scores(p, queries, block.streamed(stage, 0));
        Engine::scores(d_p, d_out, block.streamed(stage, 1));
        refill();
        const auto keep = block.share_keep_bits(keep_words(stage)[threadIdx.x]);
        Engine::template wait<1>(p);
        block.hide_columns_past_end(p, from);
#pragma unroll
        for (int e = 0; e < Block::step / 2; e++) {
            int n = e / 4, i = e % 4;
            p[n][i] = fast_exp2(fmaf(p[n][i], Block::exponent_scale, -log_sum[i / 2]));
        }
        Engine::template wait<0>(d_p);
#pragma unroll
        for (int e = 0; e < Block::step / 2; e++) {
            int n = e / 4, i = e % 4;
            p[n][i] *= (keep.kept(n, i) ? d_p[n][i] : 0) - row_sum[i / 2];
        }
        const auto d_scores = Engine::weights(p);
        Engine::accumulate(d_queries, d_scores, block.streamed(stage, 0));
        Engine::template wait<0>(d_queries);
    });

    const float scale = dropout_scale * Block::score_scale;
    block.store(d_queries, scale, scale, 0, op.d_qkv, 3, 0);
    sum_columns(block, 0, bias_partial(block, backward, 1, 0));
}

// What the key kernel needs to know of each query in a stage.
template <class Block>
struct QueryNotes {
    float log_sums[Block::step], row_sums[Block::step];
    uint32_t keep[Block::rows / 32][Block::step];

    __device__ static QueryNotes &of(int stage) {
        return reinterpret_cast<QueryNotes *>(shared_memory<char>() + Block::shared_bytes)[stage];
    }

    __device__ void load(const Block &block, const lyre_attention &op, const Backward &backward,
                         int from) {
        constexpr bool async = Block::Rows::is_bf16;
        int query = threadIdx.x % Block::step, line = threadIdx.x / Block::step;
        bool valid = from + query < block.length;
        int row = block.start + (valid ? from + query : 0);
        if (line < 2)
            copy_in<async>(&(line ? row_sums : log_sums)[query],
                           (line ? backward.row_sums : backward.saved.log_sums) +
                               (blockIdx.y * op.batch.rows + row),
                           valid);
        if (line >= Block::rows / 32)
            return;
        if (op.dropout.threshold && block.first + 32 * line < block.length)
            copy_in<async>(&keep[line][query],
                           backward.saved.keep_word(op, block.first / 32 + line, row), valid);
        else
            keep[line][query] = ~0U;
    }
    static_assert(Block::threads / Block::step >= 2 && Block::step <= 64);
};

template <class Engine, int Warps>
__device__ __forceinline__ void key_gradients(const lyre_attention &op, const Backward &backward) {
    using Block = AttentionBlock<Engine, Warps, 2>;
    using Notes = QueryNotes<Block>;
    const Block block(op);
    if (block.is_filler()) {
        block.zero_filler(op.d_qkv, 3, 1);
        return block.zero_filler(op.d_qkv, 3, 2);
    }
    // Softmax ignores the key bias. Rounding noise in its gradient would be amplified by Adam.
    zero_columns<Block>(bias_partial(block, backward, 2, 0));
    if (block.first >= block.length)
        return zero_columns<Block>(bias_partial(block, backward, 2, 1));

    auto load_queries = [&](int stage, int from) {
        block.load_streamed(stage, 0, backward.qkv, 0, from);
        block.load_streamed(stage, 1, backward.d_out, 0, from);
        Notes::of(stage).load(block, op, backward, from);
    };
    block.expect_loads(2);
    block.load_own(block.own(0), backward.qkv, 1);
    block.load_own(block.own(1), backward.qkv, 2);
    block.start_stream(load_queries);

    const auto keys = Engine::operand(block.own(0), block.warp);
    const auto values = Engine::operand(block.own(1), block.warp);
    const uint32_t key_bit = 1U << (block.warp % 2 * 16 + block.g);
    typename Block::Sums d_keys = {}, d_values = {};
    block.stream(load_queries, [&](int stage, int from, auto refill) {
        const Notes &notes = Notes::of(stage);
        typename Block::Scores p, d_p;
        Engine::scores(p, keys, block.streamed(stage, 0));
        Engine::scores(d_p, values, block.streamed(stage, 1));
        refill();
        Engine::template wait<1>(p);
        block.hide_columns_past_end(p, from);
#pragma unroll
        for (int n = 0; n < Block::step / 8; n++) {
            auto log_sum = reinterpret_cast<const float2 *>(notes.log_sums)[4 * n + block.t];
#pragma unroll
            for (int i = 0; i < 4; i++)
                p[n][i] = fast_exp2(
                    fmaf(p[n][i], Block::exponent_scale, -(i % 2 ? log_sum.y : log_sum.x)));
        }
        Engine::template wait<0>(d_p);
#pragma unroll
        for (int n = 0; n < Block::step / 8; n++) {
            auto row_sum = reinterpret_cast<const float2 *>(notes.row_sums)[4 * n + block.t];
            auto keep =
                reinterpret_cast<const uint2 *>(notes.keep[block.warp / 2])[4 * n + block.t];
#pragma unroll
            for (int i = 0; i < 4; i++) {
                float kept = (i % 2 ? keep.y : keep.x) & key_bit << i / 2 * 8 ? p[n][i] : 0;
                d_p[n][i] = fmaf(kept, d_p[n][i], -p[n][i] * (i % 2 ? row_sum.y : row_sum.x));
                p[n][i] = kept;
            }
        }
        const auto weights = Engine::weights(p), d_scores = Engine::weights(d_p);
        Engine::accumulate(d_values, weights, block.streamed(stage, 1));
        Engine::accumulate(d_keys, d_scores, block.streamed(stage, 0));
        Engine::template wait<0>(d_values, d_keys);
    });

    const float dropout_scale = lyre_dropout_scale(op.dropout);
    const float key_scale = dropout_scale * Block::score_scale;
    block.store(d_keys, key_scale, key_scale, 0, op.d_qkv, 3, 1);
    block.store(d_values, dropout_scale, dropout_scale, 1, op.d_qkv, 3, 2);
    sum_columns(block, 1, bias_partial(block, backward, 2, 1));
}

template <class Engine, int Warps>
__global__ void __launch_bounds__(32 * Warps,
                                  (Engine::loader == Loader::copy_engine ? 12 : 8) / Warps)
    attention_query_gradients(const lyre_attention op, const __grid_constant__ Backward backward) {
    if constexpr (Engine::compiled)
        query_gradients<Engine, Warps>(op, backward);
}

template <class Engine, int Warps>
__global__ void __launch_bounds__(32 * Warps,
                                  (Engine::loader == Loader::copy_engine ? 12 : 8) / Warps)
    attention_key_gradients(const lyre_attention op, const __grid_constant__ Backward backward) {
    if constexpr (Engine::compiled)
        key_gradients<Engine, Warps>(op, backward);
}

// Runs one of the two kernels, and sums `parts` thirds of the bias gradient from `first_part` on.
template <class Block>
void launch_half(Context &context, const char *name, const Grid &grid,
                 void (*kernel)(lyre_attention, Backward), const lyre_attention &op,
                 float *row_sums, int first_part, int parts) {
    int hidden = op.heads * op.head_size, tiles = op.batch.songs * static_cast<int>(grid.blocks.x);
    float *partials = context.scratch<float>(static_cast<size_t>(tiles) * parts * hidden);
    Backward backward{Block::source(context, op, op.qkv, 3),
                      Block::source(context, op, op.out, 1),
                      Block::source(context, op, op.d_out, 1),
                      AttentionSaved(op),
                      row_sums,
                      partials};
    launch(context, name, grid, kernel, op, backward);
    sum_partials(context, partials, tiles, parts * hidden, op.d_bias + first_part * hidden,
                 op.accumulate);
}

template <class Engine, int Warps>
void launch_queries(Context &context, const lyre_attention &op, float *row_sums,
                    AttentionShape<Engine, Warps>) {
    using Block = AttentionBlock<Engine, Warps, 2>;
    size_t keep_bytes = Block::stages * Block::threads * sizeof(uint32_t);
    launch_half<Block>(context, "attention_query_gradients", Block::grid(op, keep_bytes),
                       attention_query_gradients<Engine, Warps>, op, row_sums, 0, 1);
}

template <class Engine, int Warps>
void launch_keys(Context &context, const lyre_attention &op, float *row_sums,
                 AttentionShape<Engine, Warps>) {
    using Block = AttentionBlock<Engine, Warps, 2>;
    size_t note_bytes = Block::stages * sizeof(QueryNotes<Block>);
    launch_half<Block>(context, "attention_key_gradients", Block::grid(op, note_bytes),
                       attention_key_gradients<Engine, Warps>, op, row_sums, 1, 2);
}

} // namespace

void attention_backward(Context &context, const lyre_attention &op) {
    auto *row_sums =
        static_cast<float *>(context.temporary(sizeof(float) * op.heads * op.batch.rows));
    choose_attention_shape(context, op, context.variants.query_rows,
                           [&](auto shape) { launch_queries(context, op, row_sums, shape); });
    choose_attention_shape(context, op, context.variants.key_rows,
                           [&](auto shape) { launch_keys(context, op, row_sums, shape); });
}

} // namespace lyre
