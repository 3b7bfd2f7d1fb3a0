#include "host/model/model.h"

#include <stdlib.h>
#include <string.h>

#include "core/random.h"
#include "host/model/exchange.h"

struct lyre_model {
    lyre_device *device;
    lyre_architecture architecture;
    lyre_layout layout;
    lyre_model_options options;
    void *memory;
    lyre_tensors tensors;
    lyre_packer *packer;
    const lyre_step_inputs *pending_step; /* set from a step's first micro-batch to its update */
    lyre_outcome outcome;                 /* the last one read */
    int32_t shared_ids[];                 /* [vocabulary] on several ranks */
};

static size_t buffer_bytes(const lyre_model *model) {
    return model->layout.count * sizeof(float);
}

/* The vocabulary with the table's spare rows. */
static size_t word_rows(const lyre_model *model) {
    return model->layout.positions / model->architecture.hidden;
}

size_t lyre_model_bytes(lyre_device *device, const lyre_architecture *architecture,
                        const lyre_model_options *options) {
    lyre_tensors tensors;
    return lyre_tensors_place(&tensors, NULL, device, architecture, options) +
           lyre_packer_bytes(device, options->limits);
}

static bool check_limits(const lyre_architecture *model, lyre_batch_limits limits,
                         lyre_error *error) {
    int longest = model->positions < UINT16_MAX ? model->positions : UINT16_MAX;
    if (limits.length < 1 || limits.length > longest)
        return lyre_fail(error,
                         "the model takes at most %d tokens a song, not %d; lower model.max_tokens",
                         longest, limits.length);
    if (limits.songs < 1 || limits.songs > LYRE_MAX_PASS_SONGS || limits.tokens < 1 ||
        limits.tokens > LYRE_MAX_PASS_TOKENS)
        return lyre_fail(error, "one pass takes at most %d songs and %d tokens, not %d and %d",
                         LYRE_MAX_PASS_SONGS, LYRE_MAX_PASS_TOKENS, limits.songs, limits.tokens);
    return true;
}

static void clear_optimizer(lyre_model *model) {
    lyre_device *device = model->device;
    for (int buffer = LYRE_GRADIENTS; buffer < LYRE_BUFFER_COUNT; buffer++)
        device->ops->zero(device, model->tensors.buffers[buffer], buffer_bytes(model));
    device->ops->zero(device, model->tensors.word_states, word_rows(model));
    device->ops->zero(device, model->tensors.outcome, sizeof(lyre_outcome));
}

lyre_model *lyre_model_create(lyre_device *device, const lyre_architecture *architecture,
                              const float *weights, const lyre_model_options *options,
                              lyre_error *error) {
    if (!check_limits(architecture, options->limits, error))
        return NULL;
    size_t shared_ids = options->shared ? architecture->vocabulary : 0;
    lyre_model *model = calloc(1, sizeof *model + shared_ids * sizeof(int32_t));
    if (!model) {
        lyre_fail(error, "out of memory for the model");
        return NULL;
    }
    model->device = device;
    model->architecture = *architecture;
    model->layout = lyre_layout_of(architecture);
    model->options = *options;
    size_t bytes = lyre_tensors_place(&model->tensors, NULL, device, architecture, options);
    model->memory = device->ops->allocate(device, bytes, error);
    if (model->memory)
        model->packer =
            lyre_packer_create(device, options->limits, architecture->vocabulary, error);
    if (!model->packer) {
        lyre_model_free(model);
        return NULL;
    }
    lyre_tensors_place(&model->tensors, model->memory, device, architecture, options);
    if (options->training)
        clear_optimizer(model);
    lyre_model_set_weights(model, weights);
    return model;
}

void lyre_model_free(lyre_model *model) {
    if (!model)
        return;
    lyre_packer_free(model->packer);
    if (model->memory)
        model->device->ops->release(model->device, model->memory);
    free(model);
}

static lyre_pass new_pass(const lyre_model *model, bool training) {
    return (lyre_pass){
        .device = model->device,
        .architecture = &model->architecture,
        .layout = &model->layout,
        .tensors = &model->tensors,
        .training = training,
        .accumulate = model->pending_step != NULL,
    };
}

typedef struct {
    const lyre_pass *pass;
    int first, last;
} stage_range;

static void run_stages(void *argument) {
    const stage_range *stages = argument;
    for (int stage = stages->first; stage <= stages->last; stage++)
        lyre_pass_stage(stages->pass, stage);
}

/* The key has all that a recording holds fixed. The rest it reads from device memory. */
static void replay_stages(const lyre_pass *pass, int first, int last) {
    uint64_t shape = (uint64_t)pass->batch.rows << 32 | pass->batch.songs << 1 | pass->accumulate;
    uint64_t key = lyre_random_seeded((uintptr_t)pass->tensors, shape).state;
    key = lyre_random_seeded(key, (uint64_t)first << 32 | last).state;
    pass->device->ops->replay(pass->device, key, run_stages, &(stage_range){pass, first, last});
}

static lyre_step_inputs inputs_of(const lyre_step *step) {
    return (lyre_step_inputs){
        .draw = {{(uint32_t)step->seed, (uint32_t)(step->seed >> 32)}, step->number},
        .loss_weight = 1.0F / (float)step->global_songs,
        .learning_rate = step->learning_rate,
    };
}

static bool upload_batch(lyre_model *model, const lyre_step *step, const lyre_song *songs,
                         int count, lyre_pass *pass, lyre_error *error) {
    if (!model->options.training)
        return lyre_fail(error, "this model was created for prediction only");
    for (int song = 0; song < count; song++)
        if (songs[song].label < 0 || songs[song].label >= model->architecture.classes)
            return lyre_fail(error, "label %d is outside the model's %d classes", songs[song].label,
                             model->architecture.classes);
    if (!lyre_packer_upload(model->packer, songs, count, inputs_of(step), true, &pass->batch,
                            error))
        return false;
    model->pending_step = pass->batch.inputs;
    return true;
}

bool lyre_model_backpropagate(lyre_model *model, const lyre_step *step, const lyre_song *songs,
                              int count, lyre_error *error) {
    lyre_pass pass = new_pass(model, true);
    if (!upload_batch(model, step, songs, count, &pass, error))
        return false;
    replay_stages(&pass, 0, model->architecture.layers);
    return true;
}

bool lyre_model_backpropagate_and_sum(lyre_model *model, const lyre_step *step,
                                      const lyre_song *songs, int count,
                                      const lyre_sharing *sharing, lyre_error *error) {
    if (!model->options.training || !model->options.shared)
        return lyre_fail(error, "this model was not created for training on several ranks");
    lyre_pass pass = new_pass(model, true);
    lyre_word_rows words;
    if (!lyre_exchange_prepare(&pass, sharing, step->global_songs, model->shared_ids, &words,
                               error) ||
        (count > 0 && !upload_batch(model, step, songs, count, &pass, error)))
        return false;
    if (!model->pending_step) {
        model->pending_step = lyre_packer_upload_inputs(model->packer, inputs_of(step));
        lyre_exchange_zero(&pass);
    }
    for (int stage = 0; stage <= model->architecture.layers; stage++) {
        if (count > 0)
            replay_stages(&pass, stage, stage);
        lyre_exchange_stage(&pass, sharing->group, stage, &words);
    }
    return true;
}

void lyre_model_update(lyre_model *model) {
    if (!model->pending_step)
        return;
    const lyre_tensors *tensors = &model->tensors;
    lyre_adamw update = {
        .settings = model->options.optimizer,
        .inputs = model->pending_step,
        .results = &tensors->outcome->results,
        .vocabulary = (int)word_rows(model),
        .hidden = model->architecture.hidden,
        .decayed = model->options.decay_all ? model->layout.count : model->layout.decayed,
        .count = model->layout.count,
        .parameters = tensors->buffers[LYRE_WEIGHTS],
        .first_moments = tensors->buffers[LYRE_FIRST_MOMENTS],
        .second_moments = tensors->buffers[LYRE_SECOND_MOMENTS],
        .gradients = tensors->buffers[LYRE_GRADIENTS],
        .word_states = tensors->word_states,
        .rounded = tensors->rounded,
    };
    model->device->ops->adamw(model->device, &update);
    model->device->ops->join(model->device);
    model->pending_step = NULL;
}

void lyre_model_results_begin(lyre_model *model, int slot) {
    model->device->ops->read_begin(model->device, slot, model->tensors.outcome,
                                   sizeof(lyre_outcome));
}

bool lyre_model_results_end(lyre_model *model, int slot, lyre_step_results *results,
                            lyre_error *error) {
    bool ok = model->device->ops->read_end(model->device, slot, &model->outcome, error);
    *results = model->outcome.results;
    return ok;
}

bool lyre_model_stop_was_voted(const lyre_model *model) {
    return model->outcome.stop_votes > 0;
}

bool lyre_model_predict_begin(lyre_model *model, int slot, const lyre_song *songs, int count,
                              lyre_error *error) {
    if (model->pending_step)
        return lyre_fail(error, "cannot predict in the middle of a training step");
    lyre_device *device = model->device;
    lyre_pass pass = new_pass(model, false);
    lyre_step_inputs unused = {0};
    if (!lyre_packer_upload(model->packer, songs, count, unused, false, &pass.batch, error))
        return false;
    lyre_pass_forward(&pass);
    device->ops->join(device);
    device->ops->read_begin(device, slot, model->tensors.logits,
                            sizeof(float) * count * model->architecture.classes);
    return true;
}

bool lyre_model_predict_end(lyre_model *model, int slot, float *logits, lyre_error *error) {
    return model->device->ops->read_end(model->device, slot, logits, error);
}

/* Rows of the word table that this step did not touch still hold older gradients. */
static bool clear_stale_words(lyre_model *model, float *gradients, lyre_error *error) {
    size_t hidden = model->architecture.hidden;
    uint8_t *states = malloc(word_rows(model));
    if (!states)
        return lyre_fail(error, "out of memory while reading gradients");
    bool ok = model->device->ops->download(model->device, states, model->tensors.word_states,
                                           word_rows(model), error);
    for (size_t word = 0; ok && word < word_rows(model); word++)
        if (!(states[word] & LYRE_WORD_HAS_GRADIENT))
            memset(gradients + word * hidden, 0, hidden * sizeof(float));
    free(states);
    return ok;
}

bool lyre_model_read(lyre_model *model, lyre_buffer buffer, float *values, lyre_error *error) {
    const float *from = model->tensors.buffers[buffer];
    if (!from)
        return lyre_fail(error, "this model was created for prediction only");
    return model->device->ops->download(model->device, values, from, buffer_bytes(model), error) &&
           (buffer != LYRE_GRADIENTS || clear_stale_words(model, values, error));
}

void lyre_model_set_weights(lyre_model *model, const float *weights) {
    lyre_device *device = model->device;
    float *master = model->tensors.buffers[LYRE_WEIGHTS];
    size_t first = model->layout.positions;
    device->ops->upload(device, master, weights, buffer_bytes(model));
    if (model->tensors.rounded)
        device->ops->round(device, model->tensors.rounded, master + first,
                           model->layout.count - first);
}

bool lyre_model_set_moments(lyre_model *model, const float *first, const float *second,
                            uint32_t updates, lyre_error *error) {
    if (!model->options.training)
        return lyre_fail(error, "this model was created for prediction only");
    uint8_t *states = calloc(word_rows(model), 1);
    if (!states)
        return lyre_fail(error, "out of memory while restoring the optimizer");
    size_t hidden = model->architecture.hidden;
    for (size_t word = 0; word < word_rows(model); word++)
        for (size_t i = word * hidden; i < (word + 1) * hidden && !states[word]; i++)
            if (first[i] != 0 || second[i] != 0)
                states[word] = LYRE_WORD_HAS_MOMENTS;

    lyre_device *device = model->device;
    const lyre_tensors *tensors = &model->tensors;
    lyre_step_results results = {.updates = updates};
    device->ops->upload(device, tensors->buffers[LYRE_FIRST_MOMENTS], first, buffer_bytes(model));
    device->ops->upload(device, tensors->buffers[LYRE_SECOND_MOMENTS], second, buffer_bytes(model));
    device->ops->upload(device, tensors->word_states, states, word_rows(model));
    device->ops->upload(device, &tensors->outcome->results, &results, sizeof results);
    model->pending_step = NULL;
    free(states);
    return true;
}
