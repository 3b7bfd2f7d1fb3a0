#include "checkpoints/checkpoint.h"

#include <sys/mman.h>

#include "checkpoints/hub.h"
#include "checkpoints/weight_files.h"
#include "core/numbers.h"

enum { SETTINGS_VERSION = 1, MAX_TOKENIZER_BYTES = 256 << 20 };

struct lyre_checkpoint_source {
    json_t *config;
    json_t *labels; /* owns the strings of lyre_checkpoint.labels */
    lyre_weight_files weights;
    bool has_pooler;
    lyre_bytes tokenizer_files[LYRE_TOKENIZER_FILE_COUNT]; /* `data` is NULL for an absent one */
};

/* Takes over the array `labels`. */
static bool adopt_labels(lyre_checkpoint *checkpoint, json_t *labels, lyre_error *error) {
    size_t count = json_array_size(labels);
    char **names = lyre_allocate(count, sizeof *names, error);
    if (!names) {
        json_decref(labels);
        return false;
    }
    for (size_t i = 0; i < count; i++)
        names[i] = (char *)json_string_value(json_array_get(labels, i));
    free(checkpoint->labels);
    json_decref(checkpoint->source->labels);
    checkpoint->labels = names;
    checkpoint->source->labels = labels;
    checkpoint->architecture.classes = (int)count;
    return true;
}

static bool read_config(lyre_checkpoint *checkpoint, const char *folder, lyre_error *error) {
    if (!lyre_folder_has(folder, "config.json"))
        return lyre_fail(error, "%s is not a model folder: it has no config.json", folder);
    json_t *config = lyre_json_read(folder, "config.json", error);
    checkpoint->source->config = config;
    if (!config || !lyre_config_architecture(config, folder, &checkpoint->architecture, error))
        return false;
    json_t *labels = lyre_config_labels(config, folder, error);
    return labels && adopt_labels(checkpoint, labels, error);
}

static bool read_settings(lyre_checkpoint *checkpoint, const char *folder, lyre_error *error) {
    if (!lyre_folder_has(folder, LYRE_SETTINGS_FILE))
        return true;
    json_t *file = lyre_json_read(folder, LYRE_SETTINGS_FILE, error);
    if (!file)
        return false;
    const json_t *version = json_object_get(file, "version");
    checkpoint->settings = json_incref(json_object_get(file, "settings"));
    bool ok =
        json_integer_value(version) == SETTINGS_VERSION ||
        lyre_fail(error,
                  "%s/" LYRE_SETTINGS_FILE ": the version is %s, but this Lyre reads version %d. "
                  "Use the Lyre that wrote it, or a newer one",
                  folder, lyre_json_show(version).text, SETTINGS_VERSION);
    json_decref(file);
    return ok && (json_is_object(checkpoint->settings) ||
                  lyre_fail(error, "%s/" LYRE_SETTINGS_FILE " has no \"settings\" object", folder));
}

static bool read_tokenizer_files(lyre_checkpoint *checkpoint, const char *folder,
                                 lyre_error *error) {
    for (int i = 0; i < LYRE_TOKENIZER_FILE_COUNT; i++) {
        lyre_path path;
        if (!lyre_path_join(&path, folder, lyre_tokenizer_files[i], error))
            return false;
        if (lyre_is_file(path.text) &&
            !lyre_read_file(path.text, MAX_TOKENIZER_BYTES, &checkpoint->source->tokenizer_files[i],
                            error))
            return false;
    }
    return true;
}

/* Half a part counts, so that the other half is then reported as missing. */
static bool stores_part(const lyre_checkpoint *checkpoint, lyre_tensor_part part) {
    for (int i = 0; i < lyre_tensor_count(&checkpoint->architecture); i++) {
        lyre_tensor tensor = lyre_tensor_at(&checkpoint->architecture, i);
        if (tensor.part == part && lyre_weight_files_have(&checkpoint->source->weights, &tensor))
            return true;
    }
    return false;
}

static bool is_seeded(const lyre_checkpoint *checkpoint, const lyre_tensor *tensor) {
    return (tensor->part == LYRE_PART_POOLER && !checkpoint->source->has_pooler) ||
           (tensor->part == LYRE_PART_CLASSIFIER && !checkpoint->has_head);
}

static bool check_tensors(lyre_checkpoint *checkpoint, lyre_error *error) {
    struct lyre_checkpoint_source *source = checkpoint->source;
    source->has_pooler = stores_part(checkpoint, LYRE_PART_POOLER);
    /* A classifier without a pooler labels tokens, and one with one output is a regression. */
    checkpoint->has_head = source->has_pooler && stores_part(checkpoint, LYRE_PART_CLASSIFIER) &&
                           checkpoint->architecture.classes > 1 &&
                           lyre_config_is_single_label(source->config);
    for (int i = 0; i < lyre_tensor_count(&checkpoint->architecture); i++) {
        lyre_tensor tensor = lyre_tensor_at(&checkpoint->architecture, i);
        lyre_stored_tensor stored;
        if (!is_seeded(checkpoint, &tensor) &&
            !lyre_weight_files_find(&source->weights, &tensor, &stored, error))
            return false;
    }
    return true;
}

lyre_checkpoint *lyre_checkpoint_open(const char *folder, lyre_error *error) {
    lyre_checkpoint *checkpoint = lyre_allocate(1, sizeof *checkpoint, error);
    if (!checkpoint)
        return NULL;
    checkpoint->source = lyre_allocate(1, sizeof *checkpoint->source, error);
    if (checkpoint->source && read_config(checkpoint, folder, error) &&
        read_settings(checkpoint, folder, error) &&
        lyre_weight_files_open(&checkpoint->source->weights, folder, error) &&
        check_tensors(checkpoint, error) && read_tokenizer_files(checkpoint, folder, error))
        return checkpoint;
    lyre_checkpoint_free(checkpoint);
    return NULL;
}

void lyre_checkpoint_free(lyre_checkpoint *checkpoint) {
    if (!checkpoint)
        return;
    struct lyre_checkpoint_source *source = checkpoint->source;
    if (source) {
        json_decref(source->config);
        json_decref(source->labels);
        lyre_weight_files_close(&source->weights);
        for (int i = 0; i < LYRE_TOKENIZER_FILE_COUNT; i++)
            lyre_bytes_free(&source->tokenizer_files[i]);
        free(source);
    }
    json_decref(checkpoint->settings);
    free(checkpoint->labels);
    free(checkpoint);
}

static bool head_fits(const lyre_checkpoint *checkpoint, const char *const *labels, int count) {
    if (count != checkpoint->architecture.classes)
        return false;
    bool same = true, unnamed = true;
    for (int i = 0; i < count; i++) {
        same = same && strcmp(checkpoint->labels[i], labels[i]) == 0;
        unnamed = unnamed && lyre_is_unnamed_label(checkpoint->labels[i], i);
    }
    return same || unnamed;
}

bool lyre_checkpoint_set_labels(lyre_checkpoint *checkpoint, const char *const *labels, int count,
                                lyre_error *error) {
    if (count < 2 || count > LYRE_MAX_LABELS)
        return lyre_fail(error, "a classifier needs from 2 to %d labels, not %d", LYRE_MAX_LABELS,
                         count);
    json_t *copies = json_array();
    for (int i = 0; i < count; i++) {
        if (json_array_append_new(copies, json_string(labels[i])) != 0) {
            json_decref(copies);
            return lyre_fail(error, "label %d of %d is not UTF-8", i + 1, count);
        }
    }
    checkpoint->has_head = checkpoint->has_head && head_fits(checkpoint, labels, count);
    return adopt_labels(checkpoint, copies, error);
}

/* Huge pages spare most of the page faults, which are most of the time that loading takes. This is
 * only advice, so its result does not matter. */
static void ask_for_huge_pages(float *weights, size_t count) {
    enum { HUGE_PAGE = 2 << 20 };
    size_t lead = lyre_round_up((uintptr_t)weights, HUGE_PAGE) - (uintptr_t)weights;
    size_t size = count * sizeof *weights;
    if (size > lead + HUGE_PAGE)
        madvise((char *)weights + lead, (size - lead) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
}

static bool fill_tensor(const lyre_checkpoint *checkpoint, int index, uint64_t seed, float *weights,
                        lyre_error *error) {
    const lyre_weight_files *files = &checkpoint->source->weights;
    lyre_tensor tensor = lyre_tensor_at(&checkpoint->architecture, index);
    if (is_seeded(checkpoint, &tensor)) {
        lyre_random_tensor(&checkpoint->architecture, index, seed, weights);
        return true;
    }
    lyre_stored_tensor stored;
    return lyre_weight_files_find(files, &tensor, &stored, error) &&
           (lyre_stored_tensor_read(&stored, weights + tensor.offset) ||
            lyre_fail(error, "the weights in %s are damaged: %s holds NaN or infinity",
                      files->folder.text, tensor.name));
}

float *lyre_checkpoint_weights(const lyre_checkpoint *checkpoint, uint64_t seed,
                               lyre_error *error) {
    size_t count = lyre_layout_of(&checkpoint->architecture).count;
    float *weights = lyre_allocate(count, sizeof *weights, error);
    if (!weights)
        return NULL;
    ask_for_huge_pages(weights, count);
    for (int i = 0; i < lyre_tensor_count(&checkpoint->architecture); i++) {
        if (!fill_tensor(checkpoint, i, seed, weights, error)) {
            free(weights);
            return NULL;
        }
    }
    return weights;
}

static bool write_tokenizer_files(const lyre_checkpoint *checkpoint, const char *folder,
                                  lyre_error *error) {
    for (int i = 0; i < LYRE_TOKENIZER_FILE_COUNT; i++) {
        const lyre_bytes *file = &checkpoint->source->tokenizer_files[i];
        lyre_path path;
        if (file->data && !(lyre_path_join(&path, folder, lyre_tokenizer_files[i], error) &&
                            lyre_write_file(path.text, file->data, file->size, error)))
            return false;
    }
    return true;
}

static bool write_files(const lyre_checkpoint *checkpoint, const float *weights,
                        const json_t *settings, const char *folder, lyre_error *error) {
    const lyre_architecture *architecture = &checkpoint->architecture;
    json_t *config = lyre_config_for_classifier(checkpoint->source->config, architecture->family,
                                                checkpoint->source->labels);
    json_t *versioned = json_pack("{s:i, s:o}", "version", SETTINGS_VERSION, "settings",
                                  settings ? json_deep_copy(settings) : json_object());
    bool ok =
        lyre_write_weights(folder, architecture, lyre_tensor_count(architecture), weights, error) &&
        write_tokenizer_files(checkpoint, folder, error) &&
        lyre_json_write(folder, LYRE_SETTINGS_FILE, versioned, error) &&
        lyre_json_write(folder, "config.json", config, error);
    json_decref(versioned);
    json_decref(config);
    return ok;
}

bool lyre_checkpoint_save(const lyre_checkpoint *checkpoint, const float *weights,
                          const json_t *settings, const char *folder, lyre_error *error) {
    int length = (int)strlen(folder);
    while (length > 1 && folder[length - 1] == '/')
        length--;
    lyre_path whole, partial;
    if (!lyre_path_format(&whole, error, "%.*s", length, folder) ||
        !lyre_path_format(&partial, error, "%s.partial", whole.text))
        return false;
    if (lyre_remove_tree(partial.text, error) && lyre_make_folders(partial.text, error) &&
        write_files(checkpoint, weights, settings, partial.text, error))
        return lyre_replace_folder(partial.text, whole.text, error);
    lyre_error ignored; /* the first failure is the one to report */
    lyre_remove_tree(partial.text, &ignored);
    return false;
}
