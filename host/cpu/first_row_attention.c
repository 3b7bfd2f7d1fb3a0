/* Attention for each song's first row. Tasks take songs in turn, with all heads of a song in one
 * product. A song's saved weights are [heads, length], at its first row times LYRE_MAX_HEADS. */
#include "host/cpu/filler.h"
#include "host/cpu/masks.h"
#include "host/cpu/products.h"
#include "host/cpu/softmax.h"

typedef struct {
    int index, length, heads, hidden;
    size_t rows, by_head, firsts; /* where the song starts in x, in probe and in out */
    float scale;
    float *saved;
    float *weights, *d_weights; /* [heads, stride] */
    size_t stride;
    uint32_t *keep;
} song_view;

static cpu_plan plan_for(const cpu_state *cpu, const lyre_first_row_attention *op) {
    size_t padded = cpu_padded(op->batch.max_length);
    return (cpu_plan){.tasks = cpu_min(cpu->threads, op->batch.songs),
                      .scratch = padded * op->heads * 2 + padded / 32,
                      .sums = (size_t)op->heads * op->head_size};
}

static song_view song_at(const lyre_first_row_attention *op, const cpu_task *task, int turn) {
    int index = op->batch.longest_first[turn];
    size_t first_row = op->batch.offsets[index];
    int length = op->batch.offsets[index + 1] - op->batch.offsets[index];
    int hidden = op->heads * op->head_size;
    size_t stride = cpu_padded(length);
    return (song_view){
        .index = index,
        .length = length,
        .heads = op->heads,
        .hidden = hidden,
        .rows = first_row * hidden,
        .by_head = (size_t)index * op->heads * hidden,
        .firsts = (size_t)index * hidden,
        .scale = 1 / sqrtf((float)op->head_size),
        .saved = op->weights + first_row * LYRE_MAX_HEADS,
        .weights = task->scratch,
        .d_weights = task->scratch + stride * op->heads,
        .stride = stride,
        .keep = (uint32_t *)(task->scratch + stride * op->heads * 2),
    };
}

static cpu_masks masks_of(const lyre_first_row_attention *op, const cpu_task *task,
                          const song_view *song, int head) {
    cpu_masks masks = {.inputs = op->batch.inputs,
                       .dropout = op->dropout,
                       .row_keys = op->batch.song_keys + song->index,
                       .rows = 1,
                       .words = (int)song->stride / 32,
                       .first_word = lyre_attention_word(head, 0),
                       .keep = song->keep};
    lyre_cpu_draw_masks(&masks, task);
    return masks;
}

/* scores[heads, length] = factor by_head x' */
static void score(const cpu_task *task, const song_view *song, const float *by_head, const float *x,
                  float factor, float *scores) {
    lyre_cpu_multiply(task, (cpu_product){.m = song->heads,
                                          .n = song->length,
                                          .k = song->hidden,
                                          .a = cpu_plain(by_head + song->by_head, song->hidden),
                                          .b = cpu_transposed(x + song->rows, song->hidden),
                                          .factor = factor,
                                          .out = scores,
                                          .out_stride = song->stride});
}

/* by_head[heads, hidden] = factor scores x */
static void sum_over_rows(const cpu_task *task, const song_view *song, const float *scores,
                          const float *x, float factor, float *by_head) {
    lyre_cpu_multiply(task, (cpu_product){.m = song->heads,
                                          .n = song->hidden,
                                          .k = song->length,
                                          .a = cpu_plain(scores, song->stride),
                                          .b = cpu_plain(x + song->rows, song->hidden),
                                          .factor = factor,
                                          .out = by_head + song->by_head,
                                          .out_stride = song->hidden});
}

/* d_x[length, hidden] = factor scores' by_head, added to under `add` */
static void sum_over_heads(const cpu_task *task, const song_view *song, const float *scores,
                           const float *by_head, float factor, float *d_x, bool add) {
    lyre_cpu_multiply(task, (cpu_product){.m = song->length,
                                          .n = song->hidden,
                                          .k = song->heads,
                                          .a = cpu_transposed(scores, song->stride),
                                          .b = cpu_plain(by_head + song->by_head, song->hidden),
                                          .factor = factor,
                                          .out = d_x + song->rows,
                                          .out_stride = song->hidden,
                                          .add = add});
}

CPU_INLINE void forward_songs(const lyre_first_row_attention *op, const cpu_task *task) {
    int size = op->head_size;
    for (int turn = task->index; turn < op->batch.songs; turn += task->count) {
        song_view song = song_at(op, task, turn);
        float *out = (float *)op->out + song.firsts;
        score(task, &song, op->probe, op->x, song.scale, song.weights);
        for (int head = 0; head < op->heads; head++) {
            float *weights = song.weights + head * song.stride;
            cpu_softmax(weights, song.length);
            memcpy(song.saved + head * song.length, weights, song.length * sizeof(float));
            cpu_masks masks = masks_of(op, task, &song, head);
            cpu_drop(&masks, 0, weights);
            float kept = cpu_sum(weights, (int)song.stride);
            cpu_scale(out + head * size, op->value_bias + head * size, kept, size);
        }
        sum_over_rows(task, &song, song.weights, op->x, 1, op->pooled);
    }
}
CPU_KERNEL(forward_songs);

/* Leaves the head's dropped weights in song->weights and its scores' gradient in song->d_weights.
 */
CPU_INLINE void backward_head(const lyre_first_row_attention *op, const cpu_task *task,
                              const song_view *song, int head) {
    int size = op->head_size;
    const float *d_out = (const float *)op->d_out + song->firsts + head * size;
    float *weights = song->weights + head * song->stride;
    float *d_weights = song->d_weights + head * song->stride;
    memcpy(weights, song->saved + head * song->length, song->length * sizeof(float));
    float through_bias = cpu_dot(d_out, op->value_bias + head * size, size);
    for (int i = 0; i < song->length; i++)
        d_weights[i] += through_bias;
    cpu_pad(weights, song->length, 0);
    cpu_pad(d_weights, song->length, 0);

    cpu_masks masks = masks_of(op, task, song, head);
    cpu_drop(&masks, 0, d_weights);
    cpu_softmax_backward(d_weights, weights, song->length);
    cpu_drop(&masks, 0, weights);
    cpu_add_scaled(task->sums + head * size, d_out, cpu_sum(weights, (int)song->stride), size);
}

CPU_INLINE void backward_songs(const lyre_first_row_attention *op, const cpu_task *task) {
    for (int turn = task->index; turn < op->batch.songs; turn += task->count) {
        song_view song = song_at(op, task, turn);
        score(task, &song, op->d_pooled, op->x, 1, song.d_weights);
        for (int head = 0; head < op->heads; head++)
            backward_head(op, task, &song, head);
        sum_over_heads(task, &song, song.weights, op->d_pooled, 1, op->d_x, false);
        sum_over_heads(task, &song, song.d_weights, op->probe, song.scale, op->d_x, true);
        sum_over_rows(task, &song, song.d_weights, op->x, song.scale, op->d_probe);
    }
}
CPU_KERNEL(backward_songs);

void lyre_cpu_first_row_attention_forward(cpu_state *cpu, const lyre_first_row_attention *op) {
    lyre_cpu_run(cpu, &forward_songs_kernel, op, plan_for(cpu, op));
}

void lyre_cpu_first_row_attention_backward(cpu_state *cpu, const lyre_first_row_attention *op) {
    size_t hidden = (size_t)op->heads * op->head_size;
    lyre_cpu_run(cpu, &backward_songs_kernel, op, plan_for(cpu, op));
    lyre_cpu_total(cpu, 0, hidden, op->d_value_bias, op->accumulate);
    cpu_zero_filler(&op->batch, op->d_x, hidden);
}
