/* The rows that follow a batch's last song. */
#ifndef LYRE_HOST_CPU_FILLER_H
#define LYRE_HOST_CPU_FILLER_H

#include <string.h>

#include "core/operations.h"

static inline void cpu_zero_filler(const lyre_batch *batch, float *matrix, size_t width) {
    size_t tokens = batch->offsets[batch->songs];
    memset(matrix + tokens * width, 0, (batch->rows - tokens) * width * sizeof(float));
}

#endif
