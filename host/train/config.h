/* A run's settings: read from an INI file, changed by overrides, checked, and written out again.
 * The config owns its strings, and none is NULL. keys.c describes every field. */
#ifndef LYRE_HOST_TRAIN_CONFIG_H
#define LYRE_HOST_TRAIN_CONFIG_H

#include <stdio.h>

#include "host/data/settings.h"

typedef struct {
    const char *name;
    int max_tokens;
    double dropout; /* NaN keeps the model's own rates */
} lyre_model_settings;

typedef struct {
    double learning_rate, warmup_share, weight_decay;
    double adam_beta1, adam_beta2, adam_epsilon, max_grad_norm;
    const char *kernels;
    int epochs, max_steps, warmup_steps, batch_size, seed;
    int validation_steps, patience;
    int micro_batch_tokens, checkpoint_steps, log_steps, rank_timeout;
    int schedule;  /* a lyre_schedule_shape */
    int best_by;   /* a lyre_measure */
    int precision; /* a lyre_precision */
    bool decay_all, validate, keep_best;
} lyre_train_settings;

typedef struct {
    lyre_data_settings data;
    lyre_model_settings model;
    lyre_train_settings train;
    lyre_label_settings task; /* the threshold is NaN where there is none */
    char task_name[64];
} lyre_config;

/* Relative paths in the file start at the file's folder. */
lyre_config *lyre_config_read(const char *path, lyre_error *error);
void lyre_config_free(lyre_config *config);

/* `name` is "section.key" or "task.NAME.key". The value is taken as it is, without comments. */
bool lyre_config_set(lyre_config *config, const char *name, const char *value, lyre_error *error);
/* Checks what no single key can tell. Call it after the last lyre_config_set. */
bool lyre_config_check(const lyre_config *config, lyre_error *error);

typedef enum {
    LYRE_ALL_KEYS,
    LYRE_IDENTIFYING_KEYS /* those whose change makes it a different run */
} lyre_key_selection;

/* INI text that reads back to the same settings, or NULL without memory. The caller frees it. */
char *lyre_config_text(const lyre_config *config, lyre_key_selection selection);

#endif
