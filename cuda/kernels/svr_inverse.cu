// A = (X'X with the solver's diagonal)^-1 in double, so that an iteration's solve is one parallel
// product and not two serial substitutions. Gauss-Jordan elimination runs in place on 32 x 32
// tiles; a positive definite matrix needs no pivoting. With P = A[k, k]^-1, step k makes
//
//     A[k, j] = P A[k, j]    A[i, j] -= A[i, k] P A[k, j]    A[k, k] = P    A[i, k] = -A[i, k] P
//
// A block owns a tile, and a thread four elements of one of its columns.
#include "cuda/kernels/svr.cuh"
#include "cuda/kernels/vectors.cuh"

namespace lyre {
namespace {

constexpr int tile = warp_lanes, owned = 4, threads = tile * tile / owned;

using Tile = double[tile][tile];

struct TilePair {
    Tile left, right;
};

// What step k reads of the matrix, set aside because the step overwrites it.
struct Panels {
    Tile *row;    // P A[k, j], and P at j = k
    Tile *column; // A[i, k]
};

__device__ __forceinline__ int own_row(int i) {
    return warp_index() * owned + i;
}

__device__ __forceinline__ double &own_element(const lyre_svr_problem &op, int down, int across,
                                               int i) {
    return op
        .factor[element_index(down * tile + own_row(i), op.stride, across * tile + lane_index())];
}

__global__ void __launch_bounds__(threads) svr_matrix_kernel(lyre_svr_problem op) {
    for (int i = 0; i < owned; i++) {
        int row = blockIdx.y * tile + own_row(i), column = blockIdx.x * tile + lane_index();
        double value = op.gram[element_index(max(row, column), op.stride, min(row, column))];
        own_element(op, blockIdx.y, blockIdx.x, i) =
            row == column ? lyre_svr_diagonal(op.settings, value) : value;
    }
}

// Block j reduces [A[k, k] | A[k, j]] until its left half is the identity.
__global__ void __launch_bounds__(threads)
    svr_panels_kernel(lyre_svr_problem op, int k, Panels panels) {
    TilePair &pair = *shared_memory<TilePair>();
    int j = blockIdx.x, lane = lane_index();
    double left[owned], right[owned];
#pragma unroll
    for (int i = 0; i < owned; i++) {
        left[i] = own_element(op, k, k, i);
        right[i] = j == k ? own_row(i) == lane : own_element(op, k, j, i);
        panels.column[j][own_row(i)][lane] = own_element(op, j, k, i);
    }
    for (int pivot = 0; pivot < tile; pivot++) {
        // Each pivot's row has a place of its own, so one barrier a round is enough.
#pragma unroll
        for (int i = 0; i < owned; i++) {
            if (own_row(i) == pivot) {
                pair.left[pivot][lane] = left[i];
                pair.right[pivot][lane] = right[i];
            }
        }
        __syncthreads();
        double scale = 1 / pair.left[pivot][pivot];
        double pivot_left = scale * pair.left[pivot][lane];
        double pivot_right = scale * pair.right[pivot][lane];
#pragma unroll
        for (int i = 0; i < owned; i++) {
            double multiple = __shfl_sync(whole_warp, left[i], pivot);
            left[i] = own_row(i) == pivot ? pivot_left : left[i] - multiple * pivot_left;
            right[i] = own_row(i) == pivot ? pivot_right : right[i] - multiple * pivot_right;
        }
    }
#pragma unroll
    for (int i = 0; i < owned; i++)
        panels.row[j][own_row(i)][lane] = right[i];
}

__global__ void __launch_bounds__(threads)
    svr_eliminate_kernel(lyre_svr_problem op, int k, Panels panels) {
    int down = blockIdx.y, across = blockIdx.x, lane = lane_index();
    const Tile &row = panels.row[across], &column = panels.column[down];
    double values[owned];
#pragma unroll
    for (int i = 0; i < owned; i++)
        values[i] = down == k     ? row[own_row(i)][lane]
                    : across == k ? 0
                                  : own_element(op, down, across, i);
    if (down != k) {
#pragma unroll 8
        for (int inner = 0; inner < tile; inner++) {
#pragma unroll
            for (int i = 0; i < owned; i++)
                values[i] -= column[own_row(i)][inner] * row[inner][lane];
        }
    }
#pragma unroll
    for (int i = 0; i < owned; i++)
        own_element(op, down, across, i) = values[i];
}

} // namespace

void svr_factor(Context &context, const lyre_svr_problem &op) {
    int tiles = op.stride / tile;
    auto *memory = static_cast<Tile *>(context.temporary(2 * sizeof(Tile) * tiles));
    if (!memory)
        return;
    Panels panels{memory, memory + tiles};
    Grid every_tile{dim3(tiles, tiles), threads};
    launch(context, "svr_matrix", every_tile, svr_matrix_kernel, op);
    for (int k = 0; k < tiles; k++) {
        launch(context, "svr_panels", {dim3(tiles), threads, sizeof(TilePair)}, svr_panels_kernel,
               op, k, panels);
        launch(context, "svr_eliminate", every_tile, svr_eliminate_kernel, op, k, panels);
    }
}

} // namespace lyre
