#include "host/cpu/masks.h"

#include <string.h>

enum { LANES = 32 };

/* Each lane draws one word. Lanes run on across rows, so that short rows still fill them. */
CPU_INLINE void draw_words(const cpu_masks *masks, const cpu_task *task) {
    (void)task;
    lyre_dropout_draw draw = masks->inputs->draw;
    lyre_dropout dropout = masks->dropout;
    int total = masks->rows * masks->words;
    uint32_t row_keys[LANES] = {0};
    uint32_t words[LANES] = {0};
    for (int done = 0, row = 0, word = 0; done < total; done += LANES) {
        int count = cpu_min(LANES, total - done);
        for (int lane = 0; lane < count; lane++) {
            row_keys[lane] = masks->row_keys[row];
            words[lane] = masks->first_word + word;
            if (++word == masks->words) {
                word = 0;
                row++;
            }
        }
        uint32_t keep[LANES];
        for (int lane = 0; lane < LANES; lane++)
            keep[lane] = lyre_keep_bits(draw, dropout, row_keys[lane], words[lane]);
        memcpy(masks->keep + done, keep, count * sizeof keep[0]);
    }
}
CPU_KERNEL(draw_words);

void lyre_cpu_draw_masks(const cpu_masks *masks, const cpu_task *task) {
    if (masks->dropout.threshold != 0)
        draw_words_kernel.compiled_for[task->vectors](masks, task);
}
