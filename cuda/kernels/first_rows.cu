// Moves each song's first row out of the packed matrix, and its gradient back in. A block owns a
// song, and a thread one chunk.
#include "cuda/kernels/kernels.cuh"
#include "cuda/kernels/vectors.cuh"

namespace lyre {
namespace {

template <class T>
__global__ void first_rows_kernel(lyre_first_rows op, bool scatter) {
    int song = blockIdx.x, column = static_cast<int>(threadIdx.x) * chunk_size;
    size_t in_all = element_index(op.batch.offsets[song], op.hidden, column);
    size_t in_firsts = element_index(song, op.hidden, column);
    Chunk values = load_chunk<T>(op.all, in_all);
    if (scatter) {
        values += load_chunk<T>(op.firsts, in_firsts);
        store_chunk<T>(op.all, in_all, values);
    } else {
        store_chunk<T>(op.firsts, in_firsts, values);
    }
}

void move_first_rows(Context &context, const char *name, const lyre_first_rows &op, bool scatter) {
    launch(context, name, {dim3(op.batch.songs), op.hidden / chunk_size},
           by_precision(context, first_rows_kernel<float>, first_rows_kernel<bfloat16>), op,
           scatter);
}

} // namespace

void gather_first_rows(Context &context, const lyre_first_rows &op) {
    move_first_rows(context, "gather_first_rows", op, false);
}

void scatter_first_rows(Context &context, const lyre_first_rows &op) {
    move_first_rows(context, "scatter_first_rows", op, true);
}

} // namespace lyre
