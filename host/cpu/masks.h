/* The dropout masks of core/dropout.h, drawn many words at a time and applied to rows. */
#ifndef LYRE_HOST_CPU_MASKS_H
#define LYRE_HOST_CPU_MASKS_H

#include "host/cpu/tasks.h"

typedef struct {
    const lyre_step_inputs *inputs;
    lyre_dropout dropout;
    const uint32_t *row_keys; /* [rows] */
    int rows, words;
    uint32_t first_word;
    uint32_t *keep; /* [rows, words] the result */
} cpu_masks;

/* Does nothing where dropout is off. */
void lyre_cpu_draw_masks(const cpu_masks *masks, const cpu_task *task);

/* Applies one row's mask to 32 * masks->words values, in place. */
CPU_INLINE void cpu_drop(const cpu_masks *masks, int row, float *values) {
    /* A table, since SSE2 cannot shift each lane by its own amount. */
    static const uint32_t bits[32] = {
        1U << 0,  1U << 1,  1U << 2,  1U << 3,  1U << 4,  1U << 5,  1U << 6,  1U << 7,
        1U << 8,  1U << 9,  1U << 10, 1U << 11, 1U << 12, 1U << 13, 1U << 14, 1U << 15,
        1U << 16, 1U << 17, 1U << 18, 1U << 19, 1U << 20, 1U << 21, 1U << 22, 1U << 23,
        1U << 24, 1U << 25, 1U << 26, 1U << 27, 1U << 28, 1U << 29, 1U << 30, 1U << 31};
    if (masks->dropout.threshold == 0)
        return;
    float scale = lyre_dropout_scale(masks->dropout);
    for (int word = 0; word < masks->words; word++, values += 32) {
        uint32_t keep = masks->keep[row * masks->words + word];
#pragma omp simd
        for (int i = 0; i < 32; i++)
            values[i] *= (keep & bits[i]) ? scale : 0;
    }
}

/* Draws and applies the mask of one row of hidden values. */
CPU_INLINE void cpu_drop_hidden(const cpu_task *task, const lyre_step_inputs *inputs,
                                lyre_dropout dropout, const uint32_t *row_keys, size_t row,
                                float *values, int hidden) {
    if (dropout.threshold == 0)
        return;
    uint32_t keep[LYRE_MAX_HIDDEN / 32];
    cpu_masks masks = {inputs, dropout, row_keys + row, 1, hidden / 32, 0, keep};
    lyre_cpu_draw_masks(&masks, task);
    cpu_drop(&masks, 0, values);
}

#endif
