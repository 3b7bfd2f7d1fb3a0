/* JSON files, through Jansson. */
#ifndef LYRE_CORE_JSON_H
#define LYRE_CORE_JSON_H

#include <jansson.h>

#include "core/files.h"

/* Reads `name` in `folder`, which must hold an object. The caller owns the reference. */
json_t *lyre_json_read(const char *folder, const char *name, lyre_error *error);
/* The same, but a missing file gives an empty object. */
json_t *lyre_json_read_optional(const char *folder, const char *name, lyre_error *error);
/* Writes it indented, with lyre_new_file's guarantee. A NULL `json` is reported as a failure to
 * build it, so that the result of json_pack needs no check of its own. */
bool lyre_json_write(const char *folder, const char *name, const json_t *json, lyre_error *error);

/* A member, or NULL where it is absent or null. */
json_t *lyre_json_member(const json_t *object, const char *key);

/* A value as it might be written in its file, escaped and cut short, for messages. */
typedef struct {
    char text[96];
} lyre_json_excerpt;
lyre_json_excerpt lyre_json_show(const json_t *json);

#endif
