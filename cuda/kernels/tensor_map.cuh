// Describes matrices to Hopper's copy engine.
#pragma once

#include <cuda.h>

#include "cuda/context.cuh"

namespace lyre {

// A bfloat16 matrix that is copied in boxes of `box_rows` rows of a panel (wgmma_layout.cuh).
CUtensorMap map_matrix(Context &context, const void *matrix, int rows, int columns, int box_rows);

} // namespace lyre
