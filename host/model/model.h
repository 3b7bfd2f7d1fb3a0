/* A BERT-style classifier on one device: its weights, optimizer state and activations.
 * Everything is allocated at creation. The device must outlive the model. */
#ifndef LYRE_HOST_MODEL_MODEL_H
#define LYRE_HOST_MODEL_MODEL_H

#include "checkpoints/layout.h"
#include "core/group.h"
#include "host/model/batch.h"

/* Larger batches go in several passes. These keep grids and 32-bit element counts in range. */
enum { LYRE_MAX_PASS_SONGS = 16384, LYRE_MAX_PASS_TOKENS = 1 << 18 };

typedef struct lyre_model lyre_model;

typedef struct {
    lyre_batch_limits limits;
    bool training; /* without it there are no gradients, moments or stored activations */
    lyre_adamw_settings optimizer;
    bool decay_all; /* biases and norms too */
    bool shared;    /* its steps are divided among several ranks */
} lyre_model_options;

/* One optimizer step, which may span several micro-batches. */
typedef struct {
    uint64_t seed;
    uint32_t number;
    int global_songs;
    float learning_rate;
} lyre_step;

typedef struct {
    lyre_group *group;
    const lyre_song *global_batch; /* [step->global_songs], in any order */
    bool votes_to_stop;
} lyre_sharing;

/* The flat buffers, each [layout.count] floats. */
typedef enum {
    LYRE_WEIGHTS,
    LYRE_GRADIENTS,
    LYRE_FIRST_MOMENTS,
    LYRE_SECOND_MOMENTS,
    LYRE_BUFFER_COUNT
} lyre_buffer;

/* The device memory that lyre_model_create would take. */
size_t lyre_model_bytes(lyre_device *device, const lyre_architecture *architecture,
                        const lyre_model_options *options);

/* Copies `weights`, which are laid out as lyre_layout_of(architecture). */
lyre_model *lyre_model_create(lyre_device *device, const lyre_architecture *architecture,
                              const float *weights, const lyre_model_options *options,
                              lyre_error *error);
void lyre_model_free(lyre_model *model);

/* Queues forward and backward for one micro-batch. The first after an update starts new
 * gradients, and later ones add to them. It does not wait for the device. */
bool lyre_model_backpropagate(lyre_model *model, const lyre_step *step, const lyre_song *songs,
                              int count, lyre_error *error);
/* The same for a rank's last micro-batch of a shared step, which may have no songs. It also sums
 * the gradients, the loss and the votes over the ranks, so that all make the same update. */
bool lyre_model_backpropagate_and_sum(lyre_model *model, const lyre_step *step,
                                      const lyre_song *songs, int count,
                                      const lyre_sharing *sharing, lyre_error *error);
/* Queues clipping and AdamW, at the learning rate of the last micro-batch's step. */
void lyre_model_update(lyre_model *model);

/* Results are read late, so that the device never waits for the host. `slot` is one of the
 * device's LYRE_READ_SLOTS, and is busy from a `begin` to its `end`. */
void lyre_model_results_begin(lyre_model *model, int slot);
bool lyre_model_results_end(lyre_model *model, int slot, lyre_step_results *results,
                            lyre_error *error);
/* Whether any rank voted to stop in the step whose results were read last. */
bool lyre_model_stop_was_voted(const lyre_model *model);

/* Forward without dropout. `logits` is [count, classes]. Not between a step's micro-batches and
 * its update. */
bool lyre_model_predict_begin(lyre_model *model, int slot, const lyre_song *songs, int count,
                              lyre_error *error);
bool lyre_model_predict_end(lyre_model *model, int slot, float *logits, lyre_error *error);

/* Waits and copies a buffer out. Gradients are whole only before the update. */
bool lyre_model_read(lyre_model *model, lyre_buffer buffer, float *values, lyre_error *error);
void lyre_model_set_weights(lyre_model *model, const float *weights);
/* Continues from saved moments, after `updates` updates. */
bool lyre_model_set_moments(lyre_model *model, const float *first, const float *second,
                            uint32_t updates, lyre_error *error);

#endif
