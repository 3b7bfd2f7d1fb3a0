/* General products. A task owns one tile of one matrix of the batch. */
#include <string.h>

#include "host/cpu/products.h"
#include "host/cpu/vectors.h"

/* The part of an operand that starts at (row, column). */
static cpu_matrix part_of(lyre_operand operand, int batch, size_t row, size_t column) {
    size_t stride = operand.stride;
    size_t offset = operand.transposed ? column * stride + row : row * stride + column;
    const float *matrix = (const float *)operand.data + batch * operand.batch_stride;
    return (cpu_matrix){matrix + offset, stride, operand.transposed};
}

/* Leaves bias + addend in the tile, for the product to add to. */
CPU_INLINE void start_tile(const lyre_matmul *op, cpu_tile tile, size_t offset) {
    const float *bias = op->bias ? (const float *)op->bias + tile.column : NULL;
    for (int row = 0; row < tile.rows; row++, offset += op->out_stride) {
        float *out = (float *)op->out + offset;
        const float *addend = op->addend ? (const float *)op->addend + offset : NULL;
        const float *only = bias ? bias : addend;
        if (bias && addend)
            cpu_add(out, addend, bias, tile.columns);
        else if (only && only != out)
            memcpy(out, only, tile.columns * sizeof(float));
    }
}

CPU_INLINE void multiply_tile(const lyre_matmul *op, const cpu_task *task) {
    int tiles = task->count / op->batches;
    int batch = task->index / tiles;
    cpu_tile tile = lyre_cpu_tile(op->m, op->n, task->index % tiles, tiles);
    size_t offset = batch * op->out_batch_stride + tile.row * op->out_stride + tile.column;
    start_tile(op, tile, offset);
    lyre_cpu_multiply(task, (cpu_product){.m = tile.rows,
                                          .n = tile.columns,
                                          .k = op->k,
                                          .a = part_of(op->a, batch, tile.row, 0),
                                          .b = part_of(op->b, batch, 0, tile.column),
                                          .factor = 1,
                                          .out = (float *)op->out + offset,
                                          .out_stride = op->out_stride,
                                          .add = op->bias || op->addend});
}
CPU_KERNEL(multiply_tile);

void lyre_cpu_matmul(cpu_state *cpu, const lyre_matmul *op) {
    int tiles = (cpu_tiles_for(cpu, op->m, op->n, op->k) + op->batches - 1) / op->batches;
    lyre_cpu_run(cpu, &multiply_tile_kernel, op, (cpu_plan){.tasks = tiles * op->batches});
}
