/* Reads a tokenizer's files with the precedence that `transformers` gives them. */
#include "tokenizer/internal.h"

#include <ctype.h>
#include <string.h>

#include "core/json.h"
#include "core/numbers.h"

enum { MAX_VOCABULARY_BYTES = 256 << 20 };

typedef struct {
    const char *folder;
    json_t *pipeline; /* tokenizer.json, or empty */
    json_t *config;   /* tokenizer_config.json, or empty */
    lyre_tokenizer *tokenizer;
    lyre_error *error;
} loader;

static const lyre_json_rule pipeline_rules[] = {
    {"model.type", "\"WordPiece\""},
    {"model.continuing_subword_prefix", "\"##\""},
    {"model.max_input_chars_per_word", "100"},
    {"normalizer.type", "\"BertNormalizer\""},
    {"normalizer.clean_text", "true"},
    {"pre_tokenizer.type", "\"BertPreTokenizer\""},
    {"post_processor.type", "\"TemplateProcessing\" or \"BertProcessing\""},
    {0},
};

static const lyre_json_rule config_rules[] = {
    {"tokenizer_class",
     "\"BertTokenizer\" or \"BertTokenizerFast\" or \"DistilBertTokenizer\" or "
     "\"DistilBertTokenizerFast\" or \"PreTrainedTokenizerFast\" or \"TokenizersBackend\""},
    {"do_lower_case", "true or false"},
    {"strip_accents", "true or false"},
    {"tokenize_chinese_chars", "true or false"},
    {"do_basic_tokenize", "true"},
    {"never_split", "[]"},
    {"split_special_tokens", "false"},
    {"truncation_side", "\"right\""},
    {0},
};

static const lyre_json_rule added_token_rules[] = {
    {"normalized", "false"}, {"single_word", "false"}, {0}};

/* A generic class takes tokenizer.json as it stands. BERT's own rebuilds it from the config. */
static bool has_generic_class(const loader *files) {
    const char *name = json_string_value(json_object_get(files->config, "tokenizer_class"));
    return name && !strstr(name, "Bert");
}

static bool read_switch(const loader *files, const char *config_key, const char *normalizer_key,
                        bool by_default, bool *value) {
    const json_t *configured = lyre_json_member(files->config, config_key);
    const json_t *built =
        lyre_json_member(json_object_get(files->pipeline, "normalizer"), normalizer_key);
    const json_t *chosen = has_generic_class(files) ? built : configured;
    *value = chosen ? json_is_true(chosen) : by_default;
    /* Here `tokenizers` and `transformers` would give different ids, and neither would say so. */
    if (built && !json_object_get(files->config, config_key) && json_is_true(built) != *value)
        return lyre_fail(
            files->error,
            "%s: tokenizer.json sets %s to %s, but tokenizer_config.json has no %s and so "
            "implies the opposite. Add %s to it",
            files->folder, normalizer_key, lyre_json_show(built).text, config_key, config_key);
    return true;
}

static bool read_folding(const loader *files) {
    lyre_folding *folding = &files->tokenizer->folding;
    if (has_generic_class(files) && !(lyre_json_member(files->pipeline, "normalizer") &&
                                      lyre_json_member(files->pipeline, "pre_tokenizer") &&
                                      lyre_json_member(files->pipeline, "post_processor")))
        return lyre_fail(
            files->error,
            "%s/tokenizer.json needs BERT's normalizer, pre_tokenizer and post_processor",
            files->folder);
    return read_switch(files, "do_lower_case", "lowercase", true, &folding->lower_case) &&
           read_switch(files, "strip_accents", "strip_accents", folding->lower_case,
                       &folding->strip_accents) &&
           read_switch(files, "tokenize_chinese_chars", "handle_chinese_chars", true,
                       &folding->split_chinese);
}

static bool count_id(const loader *files, json_int_t id) {
    if (id < 0 || id >= LYRE_MAX_TOKENS)
        return lyre_fail(files->error, "%s: token ids must be whole numbers from 0 to %d",
                         files->folder, LYRE_MAX_TOKENS - 1);
    if (id >= files->tokenizer->size)
        files->tokenizer->size = (int)id + 1;
    return true;
}

static json_int_t id_from(const json_t *number) {
    return json_is_integer(number) ? json_integer_value(number) : LYRE_NO_TOKEN;
}

static bool add_token(const loader *files, const char *token, size_t size, json_int_t id) {
    return count_id(files, id) && lyre_vocabulary_add(&files->tokenizer->vocabulary, token, size,
                                                      (int32_t)id, files->error);
}

static bool read_json_vocabulary(const loader *files) {
    json_t *tokens = json_object_get(json_object_get(files->pipeline, "model"), "vocab");
    if (!json_is_object(tokens))
        return lyre_fail(files->error,
                         "%s/tokenizer.json has no WordPiece vocabulary in model.vocab",
                         files->folder);
    if (!lyre_vocabulary_init(&files->tokenizer->vocabulary, json_object_size(tokens),
                              files->error))
        return false;
    const char *token;
    json_t *id;
    json_object_foreach(tokens, token, id) {
        if (!add_token(files, token, strlen(token), id_from(id)))
            return false;
    }
    return true;
}

static bool add_lines(const loader *files, const char *text, const char *end) {
    size_t lines = 1;
    for (const char *byte = text; byte < end && lines < LYRE_MAX_TOKENS; byte++)
        lines += *byte == '\n';
    if (!lyre_vocabulary_init(&files->tokenizer->vocabulary, lines, files->error))
        return false;
    if (strncmp(text, "\xEF\xBB\xBF", 3) == 0)
        text += 3;
    for (int id = 0; text < end; id++) {
        const char *newline = memchr(text, '\n', (size_t)(end - text));
        size_t size = (size_t)((newline ? newline : end) - text);
        if (!add_token(files, text, size - (size > 0 && text[size - 1] == '\r'), id))
            return false;
        text += size + (newline != NULL);
    }
    return true;
}

static bool read_vocabulary(const loader *files) {
    if (lyre_folder_has(files->folder, "tokenizer.json"))
        return read_json_vocabulary(files);
    if (!lyre_folder_has(files->folder, "vocab.txt"))
        return lyre_fail(files->error, "%s has no tokenizer: neither tokenizer.json nor vocab.txt",
                         files->folder);
    lyre_path path;
    lyre_bytes text = {0};
    bool ok = lyre_path_join(&path, files->folder, "vocab.txt", files->error) &&
              lyre_read_file(path.text, MAX_VOCABULARY_BYTES, &text, files->error) &&
              lyre_refuse_lfs_pointer(path.text, text.data, text.size, files->error) &&
              add_lines(files, text.data, text.data + text.size);
    lyre_bytes_free(&text);
    return ok;
}

/* A token is given as a string, or as an object with options. */
static const json_t *content_of(const json_t *token) {
    return json_is_object(token) ? json_object_get(token, "content") : token;
}

static int32_t find_special(const lyre_tokenizer *tokenizer, const char *text) {
    for (int i = 0; i < tokenizer->special_count; i++)
        if (strcmp(tokenizer->specials[i].text, text) == 0)
            return tokenizer->specials[i].id;
    return LYRE_NO_TOKEN;
}

static bool add_special(const loader *files, const json_t *content, json_int_t id) {
    lyre_tokenizer *tokenizer = files->tokenizer;
    const char *text = json_string_value(content);
    if (!text || !ispunct((unsigned char)text[0]) || strlen(text) >= LYRE_MAX_SPECIAL_BYTES)
        return lyre_fail(
            files->error,
            "%s: the added token %s is not implemented: one must start with punctuation, as "
            "[SEP] does, and be shorter than %d bytes",
            files->folder, lyre_json_show(content).text, LYRE_MAX_SPECIAL_BYTES);
    if (find_special(tokenizer, text) != LYRE_NO_TOKEN)
        return true;
    if (tokenizer->special_count == LYRE_MAX_SPECIAL_TOKENS)
        return lyre_fail(files->error, "%s has more than %d added tokens", files->folder,
                         LYRE_MAX_SPECIAL_TOKENS);
    lyre_special_token *special = &tokenizer->specials[tokenizer->special_count++];
    special->size = (uint32_t)snprintf(special->text, sizeof special->text, "%s", text);
    special->id = (int32_t)id;
    tokenizer->starts_special[(unsigned char)text[0]] = true;
    return count_id(files, id);
}

static bool add_listed_token(const loader *files, const char *file, const json_t *token,
                             json_int_t id) {
    if (!lyre_json_require(token, added_token_rules, files->folder, file, files->error))
        return lyre_fail(files->error, "%s, for the added token %s", files->error->message,
                         lyre_json_show(content_of(token)).text);
    return add_special(files, content_of(token), id);
}

static bool read_added_tokens(const loader *files) {
    const char *id;
    size_t index;
    json_t *token;
    json_object_foreach(json_object_get(files->config, "added_tokens_decoder"), id, token) {
        if (!add_listed_token(files, "tokenizer_config.json", token, strtoll(id, NULL, 10)))
            return false;
    }
    json_array_foreach(json_object_get(files->pipeline, "added_tokens"), index, token) {
        if (!add_listed_token(files, "tokenizer.json", token,
                              id_from(json_object_get(token, "id"))))
            return false;
    }
    return true;
}

/* The id of a token that the files name without giving one. */
static int32_t find_named(const lyre_tokenizer *tokenizer, const json_t *content) {
    const char *text = json_string_value(content);
    if (!text)
        return LYRE_NO_TOKEN;
    int32_t id = find_special(tokenizer, text);
    return id != LYRE_NO_TOKEN ? id
                               : lyre_vocabulary_find(&tokenizer->vocabulary, text, strlen(text));
}

static bool add_named(const loader *files, const char *key, const json_t *content, int32_t *id) {
    *id = find_named(files->tokenizer, content);
    if (*id == LYRE_NO_TOKEN)
        return lyre_fail(files->error, "%s: the vocabulary lacks %s, which is its %s",
                         files->folder, lyre_json_show(content).text, key);
    return add_special(files, content, *id);
}

static bool read_named_tokens(const loader *files) {
    lyre_tokenizer *tokenizer = files->tokenizer;
    int32_t unused;
    const struct {
        const char *key, *by_default;
        int32_t *id;
    } roles[] = {{"cls_token", "[CLS]", &tokenizer->first_id},
                 {"sep_token", "[SEP]", &tokenizer->last_id},
                 {"unk_token", "[UNK]", &tokenizer->unknown_id},
                 {"pad_token", "[PAD]", &unused},
                 {"mask_token", "[MASK]", &unused}};
    bool ok = true;
    for (size_t i = 0; ok && i < LYRE_COUNT(roles); i++) {
        json_t *by_default = json_string(roles[i].by_default);
        const json_t *given = lyre_json_member(files->config, roles[i].key);
        const json_t *content = given ? content_of(given) : by_default;
        if (roles[i].id != &unused || find_named(tokenizer, content) != LYRE_NO_TOKEN)
            ok = add_named(files, roles[i].key, content, roles[i].id);
        json_decref(by_default);
    }
    static const char *const lists[] = {"additional_special_tokens", "extra_special_tokens"};
    for (size_t i = 0; i < LYRE_COUNT(lists); i++) {
        const json_t *list = json_object_get(files->config, lists[i]);
        for (size_t j = 0; ok && j < json_array_size(list); j++)
            ok = add_named(files, lists[i], content_of(json_array_get(list, j)), &unused);
    }
    return ok;
}

/* added_tokens.json gives no options, so whatever it alone adds is a normalized token. */
static bool refuse_other_added_tokens(const loader *files) {
    json_t *added = lyre_json_read_optional(files->folder, "added_tokens.json", files->error);
    bool ok = added != NULL;
    for (void *item = json_object_iter(added); ok && item;
         item = json_object_iter_next(added, item))
        ok = find_special(files->tokenizer, json_object_iter_key(item)) != LYRE_NO_TOKEN ||
             lyre_fail(
                 files->error,
                 "%s/added_tokens.json adds ordinary tokens, but Lyre implements only special ones",
                 files->folder);
    json_decref(added);
    return ok;
}

static bool read_files(loader *files) {
    files->pipeline = lyre_json_read_optional(files->folder, "tokenizer.json", files->error);
    if (!files->pipeline)
        return false;
    files->config = lyre_json_read_optional(files->folder, "tokenizer_config.json", files->error);
    if (!files->config)
        return false;
    if (json_object_get(files->config, "added_tokens_decoder"))
        return true;
    /* Older folders name their special tokens in a file of their own. */
    json_t *names = lyre_json_read_optional(files->folder, "special_tokens_map.json", files->error);
    return names && (json_object_update_new(files->config, names) == 0 ||
                     lyre_fail(files->error, "out of memory"));
}

lyre_tokenizer *lyre_tokenizer_load(const char *folder, lyre_error *error) {
    loader files = {.folder = folder,
                    .tokenizer = lyre_allocate(1, sizeof(lyre_tokenizer), error),
                    .error = error};
    bool ok =
        files.tokenizer && read_files(&files) &&
        lyre_json_require(files.pipeline, pipeline_rules, folder, "tokenizer.json", error) &&
        lyre_json_require(files.config, config_rules, folder, "tokenizer_config.json", error) &&
        read_folding(&files) && read_vocabulary(&files) && read_added_tokens(&files) &&
        read_named_tokens(&files) && refuse_other_added_tokens(&files);
    json_decref(files.pipeline);
    json_decref(files.config);
    if (ok)
        return files.tokenizer;
    lyre_tokenizer_free(files.tokenizer);
    return NULL;
}

void lyre_tokenizer_free(lyre_tokenizer *tokenizer) {
    if (tokenizer)
        lyre_vocabulary_free(&tokenizer->vocabulary);
    free(tokenizer);
}

int lyre_tokenizer_size(const lyre_tokenizer *tokenizer) {
    return tokenizer->size;
}
