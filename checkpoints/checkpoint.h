/* A Hugging Face model folder: read into the flat layout, and written from it.
 *
 * To predict:  open, refuse unless `has_head`, weights.
 * To train:    open, set_labels, weights (say so unless `has_head`), and at the end save.
 * A checkpoint owns all that it points to. It keeps what saving needs in memory, so the folder it
 * came from may vanish during a run. */
#ifndef LYRE_CHECKPOINTS_CHECKPOINT_H
#define LYRE_CHECKPOINTS_CHECKPOINT_H

#include "checkpoints/config.h"
#include "checkpoints/layout.h"

typedef struct {
    lyre_architecture architecture;
    char **labels; /* [architecture.classes], by integer id */
    bool has_head; /* the folder holds a trained classifier for these labels */
    /* The object given to lyre_checkpoint_save, from lyre.json; NULL if Lyre did not write the
     * folder. */
    json_t *settings;
    struct lyre_checkpoint_source *source;
} lyre_checkpoint;

/* Checks config.json and every tensor's name, type and shape, but reads no weights yet. */
lyre_checkpoint *lyre_checkpoint_open(const char *folder, lyre_error *error);
void lyre_checkpoint_free(lyre_checkpoint *checkpoint);

/* Copies the task's labels and sets architecture.classes. A stored classifier is kept if it has the
 * same labels in the same order, or as many unnamed ones (LABEL_0, ...); otherwise `has_head`
 * becomes false. */
bool lyre_checkpoint_set_labels(lyre_checkpoint *checkpoint, const char *const *labels, int count,
                                lyre_error *error);

/* The weights, laid out as lyre_layout_of(&checkpoint->architecture), for the caller to free. The
 * parts of the head that the folder lacks are drawn from `seed`. */
float *lyre_checkpoint_weights(const lyre_checkpoint *checkpoint, uint64_t seed, lyre_error *error);

/* Writes a folder that `transformers` loads as a sequence classifier: `weights`, the source's
 * config with these labels, its tokenizer files, and the object `settings` (or NULL) in a versioned
 * lyre.json. The folder appears whole or not at all, and replaces one that is already there. */
bool lyre_checkpoint_save(const lyre_checkpoint *checkpoint, const float *weights,
                          const json_t *settings, const char *folder, lyre_error *error);

#endif
