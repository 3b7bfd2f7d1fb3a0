/* An encoder's shape and settings, as a Hugging Face config.json gives them. */
#ifndef LYRE_CHECKPOINTS_ARCHITECTURE_H
#define LYRE_CHECKPOINTS_ARCHITECTURE_H

#include "core/operations.h"

enum { LYRE_MAX_LAYERS = 48 };

typedef enum { LYRE_DISTILBERT, LYRE_BERT } lyre_family; /* MiniLM is a BERT */

typedef struct {
    lyre_family family;
    int vocabulary, positions, segments; /* DistilBERT has no segments */
    int layers, hidden, heads, inner;
    int classes;
    float norm_epsilon;
    lyre_activation head_activation;
    struct {
        float embedding, attention, attention_output, feed_forward, head;
    } dropout;
} lyre_architecture;

#endif
