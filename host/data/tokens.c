/* lyre_dataset_tokenize: the kept songs' token ids, and the fingerprint of the result. */
#include <string.h>
#include <xxhash.h>

#include "core/memory.h"
#include "host/data/dataset.h"

/* One thread's tools. */
typedef struct {
    lyre_encoder *encoder;
    int32_t *ids; /* [max_tokens] */
    size_t max_tokens, songs_cut;
    lyre_error error;
} worker;

static bool tokenize_song(worker *tools, lyre_example *song) {
    lyre_encoding encoding = lyre_encode(tools->encoder, song->lyrics, song->lyrics_length,
                                         tools->ids, tools->max_tokens);
    int32_t *ids = lyre_allocate(encoding.count, sizeof *ids, &tools->error);
    if (!ids)
        return false;
    song->ids = memcpy(ids, tools->ids, encoding.count * sizeof *ids);
    song->length = (int)encoding.count;
    tools->songs_cut += encoding.truncated;
    return true;
}

static uint64_t fingerprint(const lyre_dataset *dataset) {
    uint64_t hash = 0;
    for (int label = 0; label < dataset->classes; label++) {
        const char *name = dataset->class_names[label];
        hash = XXH3_64bits_withSeed(name, strlen(name), hash);
    }
    for (size_t i = 0; i < dataset->count; i++) {
        const lyre_example *song = &dataset->songs[i];
        const int32_t roles[] = {song->label, (int32_t)song->split};
        hash = XXH3_64bits_withSeed(roles, sizeof roles, hash);
        hash = XXH3_64bits_withSeed(song->ids, song->length * sizeof *song->ids, hash);
    }
    return hash;
}

bool lyre_dataset_tokenize(lyre_dataset *dataset, const lyre_tokenizer *tokenizer, int max_tokens,
                           lyre_error *error) {
    bool all_ok = true;
#pragma omp parallel
    {
        worker tools = {.max_tokens = (size_t)max_tokens};
        tools.encoder = lyre_encoder_create(tokenizer, &tools.error);
        tools.ids = lyre_allocate(tools.max_tokens, sizeof *tools.ids, &tools.error);
        bool ok = tools.encoder && tools.ids;
#pragma omp for schedule(dynamic, 64) nowait
        for (size_t i = 0; i < dataset->count; i++)
            ok = ok && tokenize_song(&tools, &dataset->songs[i]);
#pragma omp critical
        {
            dataset->songs_cut += tools.songs_cut;
            all_ok &= ok;
            if (!ok)
                *error = tools.error;
        }
        lyre_encoder_free(tools.encoder);
        free(tools.ids);
    }
    if (!all_ok)
        return false;
    for (size_t i = 0; i < dataset->count; i++) {
        int length = dataset->songs[i].length;
        dataset->tokens += (uint64_t)length;
        dataset->max_length = length > dataset->max_length ? length : dataset->max_length;
    }
    dataset->fingerprint = fingerprint(dataset);
    return true;
}
