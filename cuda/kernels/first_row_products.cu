#include "cuda/kernels/first_row_products.cuh"

#include "cuda/kernels/warp_products.cuh"

namespace lyre {
namespace {

static_assert(LYRE_MAX_HEADS == Dots::rows && LYRE_MAX_HEADS == WarpTile::rows);

// Even 16 songs give every multiprocessor a block: 12 of 64 columns, or up to 16 of 32 rows each.
constexpr int score_warps = 2, score_threads = score_warps * warp_lanes;
constexpr int tile_warps = 8, tile_threads = tile_warps * warp_lanes;
constexpr int tile_stride = tile_warps * WarpTile::rows;
constexpr int padded_tile_columns = WarpTile::columns + 4; // spreads a quad's rows over the banks

// One song's part of the operands, with zeros all around it.
template <class T>
struct Song {
    int number, first_row, length, heads, hidden, all_rows;

    // The filler rows are song number batch.songs, and have no heads.
    __device__ __forceinline__ Song(const lyre_first_row_attention &op, int song)
        : number(song), first_row(op.batch.offsets[song]),
          length((song < op.batch.songs ? op.batch.offsets[song + 1] : op.batch.rows) - first_row),
          heads(song < op.batch.songs ? op.heads : 0), hidden(op.heads * op.head_size),
          all_rows(op.batch.rows) {}

    __device__ __forceinline__ size_t row_index(int row, int column) const {
        return element_index(first_row + row, hidden, column);
    }
    __device__ __forceinline__ size_t vector_index(int head, int column) const {
        return element_index(number * heads + head, hidden, column);
    }
    __device__ __forceinline__ size_t score_index(int head, int row) const {
        return element_index(head, all_rows, first_row + row);
    }

    __device__ __forceinline__ Packed<T> load_row(const void *x, int row, int column) const {
        return load_packed<T>(x, row_index(row, column), row < length && column < hidden);
    }
    __device__ __forceinline__ Packed<T> load_vector(const void *vectors, int head,
                                                     int column) const {
        return load_packed<T>(vectors, vector_index(head, column), head < heads && column < hidden);
    }
    __device__ __forceinline__ float load_coefficient(const Coefficients &from, int head,
                                                      int row) const {
        float value = head < heads && row < length ? from.values[score_index(head, row)] : 0.0F;
        return (value < from.least ? from.least : value) * from.scale;
    }
};

// A warp owns 16 rows of a song.
template <class T>
__global__ void __launch_bounds__(score_threads, 1)
    score_kernel(lyre_first_row_attention op, const void *vectors, float *scores) {
    Song<T> song(op, blockIdx.x);
    int first = (static_cast<int>(blockIdx.y) * score_warps + warp_index()) * Dots::rows;
    if (first >= song.length)
        return;
    constexpr int in_flight = 16 / sizeof(T);
    Dots dots{};
    for (int group = 0; group < song.hidden; group += in_flight * Dots::depth) {
#pragma unroll
        for (int i = 0; i < in_flight; i++) {
            int k = group + i * Dots::depth;
            WarpProducts<T>::add_dots(
                dots,
                [&](int head, int column) { return song.load_vector(vectors, head, k + column); },
                [&](int row, int column) { return song.load_row(op.x, first + row, k + column); });
        }
    }
#pragma unroll
    for (int j = 0; j < 8; j++) {
        int block = j / 4, i = j % 4;
        int head = fragment_row() + 8 * (i / 2);
        int row = first + 8 * block + 2 * lane_in_quad() + i % 2;
        if (head < song.heads && row < song.length)
            scores[song.score_index(head, row)] = dots.at[block][i];
    }
}

// A block owns 64 columns of a song. Its warps share out the rows, and add their tiles at the end.
template <class T>
__global__ void __launch_bounds__(tile_threads, 2)
    pool_kernel(lyre_first_row_attention op, Coefficients coefficients, void *vectors) {
    Song<T> song(op, blockIdx.x);
    int left = static_cast<int>(blockIdx.y) * WarpTile::columns;
    constexpr int in_flight = 4 / sizeof(T);
    WarpTile tile{};
    for (int group = warp_index() * WarpTile::depth; group < song.length;
         group += in_flight * tile_stride) {
#pragma unroll
        for (int i = 0; i < in_flight; i++) {
            int k = group + i * tile_stride;
            WarpProducts<T>::add_tile(
                tile,
                [&](int head, int row) {
                    return song.load_coefficient(coefficients, head, k + row);
                },
                [&](int row, int column) { return song.load_row(op.x, k + row, left + column); });
        }
    }
    float *tiles = shared_memory<float>();
    auto shared_index = [](int warp, int head, int column) {
        return element_index(warp * WarpTile::rows + head, padded_tile_columns, column);
    };
#pragma unroll
    for (int j = 0; j < 4; j++)
        store_chunk<float>(
            tiles, shared_index(warp_index(), fragment_row() + 8 * (j / 2), tile_column(j % 2)),
            tile.chunks[j / 2][j % 2]);
    __syncthreads();
    constexpr int chunks = WarpTile::columns / chunk_size;
    int head = threadIdx.x / chunks, column = threadIdx.x % chunks * chunk_size;
    if (head >= song.heads || left + column >= song.hidden)
        return;
    store_chunk<T>(vectors, song.vector_index(head, left + column),
                   sum_chunks<float>(tiles, tile_warps,
                                     [&](int warp) { return shared_index(warp, head, column); }));
}

// A block owns 64 columns of a song, and a warp takes 16 rows at a time.
template <class T>
__global__ void __launch_bounds__(tile_threads, 2)
    spread_kernel(lyre_first_row_attention op, Combination first, Combination second) {
    Song<T> song(op, blockIdx.x);
    int left = static_cast<int>(blockIdx.y) * WarpTile::columns;
    for (int top = warp_index() * WarpTile::rows; top < song.length; top += tile_stride) {
        WarpTile tile{};
        auto add = [&](const Combination &term) {
            WarpProducts<T>::add_tile(
                tile,
                [&](int row, int head) {
                    return song.load_coefficient(term.coefficients, head, top + row);
                },
                [&](int head, int column) {
                    return song.load_vector(term.vectors, head, left + column);
                });
        };
        add(first);
        add(second);
#pragma unroll
        for (int j = 0; j < 4; j++) {
            int row = top + fragment_row() + 8 * (j / 2), column = left + tile_column(j % 2);
            if (row < song.length && column < song.hidden)
                store_chunk<T>(op.d_x, song.row_index(row, column), tile.chunks[j / 2][j % 2]);
        }
    }
}

dim3 tile_blocks(const lyre_first_row_attention &op, int songs) {
    return dim3(songs, ceil_div(op.heads * op.head_size, WarpTile::columns));
}

} // namespace

void score_rows(Context &context, const lyre_first_row_attention &op, const void *vectors,
                float *scores) {
    dim3 blocks(op.batch.songs, ceil_div(op.batch.max_length, score_warps * Dots::rows));
    launch(context, "first_row_attention: scores", {blocks, score_threads},
           by_precision(context, score_kernel<float>, score_kernel<bfloat16>), op, vectors, scores);
}

void pool_rows(Context &context, const lyre_first_row_attention &op, Coefficients coefficients,
               void *vectors) {
    size_t shared_bytes = sizeof(float) * tile_warps * WarpTile::rows * padded_tile_columns;
    launch(context, "first_row_attention: pool",
           {tile_blocks(op, op.batch.songs), tile_threads, shared_bytes},
           by_precision(context, pool_kernel<float>, pool_kernel<bfloat16>), op, coefficients,
           vectors);
}

void spread_over_rows(Context &context, const lyre_first_row_attention &op, Combination first,
                      Combination second) {
    launch(context, "first_row_attention: spread",
           {tile_blocks(op, op.batch.songs + 1), tile_threads},
           by_precision(context, spread_kernel<float>, spread_kernel<bfloat16>), op, first, second);
}

} // namespace lyre
