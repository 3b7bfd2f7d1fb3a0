/* One file from a Hugging Face hub, over libcurl, with retries. HF_TOKEN goes to the URL's own host
 * and never follows a redirect to another. */
#ifndef LYRE_CHECKPOINTS_DOWNLOAD_H
#define LYRE_CHECKPOINTS_DOWNLOAD_H

#include "core/files.h"

typedef struct {
    bool exists;
    char commit[41]; /* these two are hexadecimal, and set where it exists */
    char hash[65];   /* SHA-256 for a large file, else Git's SHA-1 of the blob */
} lyre_remote_file;

/* Asks about a file without fetching it. One that is not there is no failure. */
bool lyre_download_describe(const char *url, lyre_remote_file *file, lyre_error *error);

/* Leaves a file with this hash at `path`, or fails. It continues `path`.incomplete, where an
 * earlier attempt left one, so the caller must hold a lock. `name` labels the lines on `progress`,
 * which may be NULL. */
bool lyre_download(const char *url, const char *hash, const char *path, const char *name,
                   FILE *progress, lyre_error *error);

bool lyre_is_hexadecimal(const char *text, size_t digits);

#endif
