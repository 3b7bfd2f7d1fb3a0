#include "checkpoints/download.h"

#include <curl/curl.h>
#include <openssl/evp.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

/* A download gives up after MAX_TRIES in a row that gain nothing. */
enum { MAX_TRIES = 4, FIRST_PAUSE_MICROSECONDS = 250000, SHA1_DIGITS = 40, SHA256_DIGITS = 64 };

typedef struct {
    CURL *curl;
    const char *url;
    struct curl_slist *headers;
    char cause[CURL_ERROR_SIZE];
    CURLcode result;
    long status;
} request;

bool lyre_is_hexadecimal(const char *text, size_t digits) {
    return strspn(text, "0123456789abcdef") == digits && !text[digits];
}

/* libcurl keeps an Authorization header from any other host that a redirect names. */
static bool add_token(request *call, lyre_error *error) {
    const char *token = lyre_environment("HF_TOKEN");
    if (!token)
        return true;
    token += strspn(token, " \t");
    lyre_bytes header = {0};
    bool ok = lyre_bytes_format(&header, error, "Authorization: Bearer %.*s",
                                (int)strcspn(token, " \t\r\n"), token);
    if (ok)
        call->headers = curl_slist_append(NULL, header.data);
    lyre_bytes_free(&header);
    return ok && (call->headers || lyre_fail(error, "out of memory"));
}

/* End it whether or not this succeeds. */
static bool request_begin(request *call, const char *url, lyre_error *error) {
    *call = (request){.curl = curl_easy_init(), .url = url};
    if (!call->curl)
        return lyre_fail(error, "cannot start libcurl");
    if (!add_token(call, error))
        return false;
    curl_easy_setopt(call->curl, CURLOPT_URL, url);
    curl_easy_setopt(call->curl, CURLOPT_HTTPHEADER, call->headers);
    curl_easy_setopt(call->curl, CURLOPT_USERAGENT, "lyre");
    curl_easy_setopt(call->curl, CURLOPT_ERRORBUFFER, call->cause);
    curl_easy_setopt(call->curl, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(call->curl, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(call->curl, CURLOPT_MAXREDIRS, 10L);
    curl_easy_setopt(call->curl, CURLOPT_CONNECTTIMEOUT, 10L);
    curl_easy_setopt(call->curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(call->curl, CURLOPT_LOW_SPEED_TIME, 60L);
    return true;
}

static void request_end(request *call) {
    curl_easy_cleanup(call->curl);
    curl_slist_free_all(call->headers);
}

static bool perform(request *call, int failures) {
    if (failures > 0)
        usleep(FIRST_PAUSE_MICROSECONDS << (failures - 1));
    call->result = curl_easy_perform(call->curl);
    curl_easy_getinfo(call->curl, CURLINFO_RESPONSE_CODE, &call->status);
    return call->result == CURLE_OK;
}

static bool is_worth_retrying(const request *call) {
    if (call->result == CURLE_HTTP_RETURNED_ERROR)
        return call->status == 408 || call->status == 429 || call->status >= 500;
    return call->result != CURLE_URL_MALFORMAT && call->result != CURLE_UNSUPPORTED_PROTOCOL &&
           call->result != CURLE_PEER_FAILED_VERIFICATION &&
           call->result != CURLE_TOO_MANY_REDIRECTS;
}

static bool fail_request(const request *call, lyre_error *error) {
    if (call->status == 401 || call->status == 403)
        return lyre_fail(
            error,
            "the hub refused %s (HTTP %ld). Check the model's name; a private or gated model "
            "needs a valid HF_TOKEN",
            call->url, call->status);
    return lyre_fail(
        error, "cannot download %s: %s. Check the network and HF_ENDPOINT, or give a model folder",
        call->url, call->cause[0] ? call->cause : curl_easy_strerror(call->result));
}

/* Keeps the first value that is a hash of `digits` digits. */
static void keep_hash(const char *line, const char *header, size_t digits, char *hash) {
    size_t length = strlen(header);
    if (hash[0] || strncasecmp(line, header, length) != 0)
        return;
    const char *value = line + length + strspn(line + length, " \tW/\"");
    if (strspn(value, "0123456789abcdef") == digits && strchr("\"\r\n", value[digits]))
        snprintf(hash, digits + 1, "%s", value);
}

/* The hub's own answer comes before that of the storage it redirects to. In that answer
 * X-Linked-Etag, where present, is the file's hash, and ETag only that of its pointer. */
typedef struct {
    char commit[SHA1_DIGITS + 1], linked_etag[SHA256_DIGITS + 1], etag[SHA256_DIGITS + 1];
} hub_headers;

static size_t read_header(char *data, size_t size, size_t count, void *context) {
    hub_headers *headers = context;
    char line[256];
    snprintf(line, sizeof line, "%.*s", (int)(size * count), data);
    keep_hash(line, "x-repo-commit:", SHA1_DIGITS, headers->commit);
    keep_hash(line, "x-linked-etag:", SHA1_DIGITS, headers->linked_etag);
    keep_hash(line, "x-linked-etag:", SHA256_DIGITS, headers->linked_etag);
    keep_hash(line, "etag:", SHA1_DIGITS, headers->etag);
    keep_hash(line, "etag:", SHA256_DIGITS, headers->etag);
    return size * count;
}

static bool describe(request *call, lyre_remote_file *file, lyre_error *error) {
    hub_headers headers = {0};
    curl_easy_setopt(call->curl, CURLOPT_NOBODY, 1L);
    curl_easy_setopt(call->curl, CURLOPT_HEADERFUNCTION, read_header);
    curl_easy_setopt(call->curl, CURLOPT_HEADERDATA, &headers);
    for (int failures = 0; !perform(call, failures);) {
        if (call->status == 404)
            return true;
        if (++failures == MAX_TRIES || !is_worth_retrying(call))
            return fail_request(call, error);
    }
    file->exists = true;
    memcpy(file->commit, headers.commit, sizeof file->commit);
    memcpy(file->hash, headers.linked_etag[0] ? headers.linked_etag : headers.etag,
           sizeof file->hash);
    if (!file->commit[0] || !file->hash[0])
        return lyre_fail(
            error,
            "%s came without a commit and a hash, so it cannot be checked. Is HF_ENDPOINT "
            "a Hugging Face hub, and is a proxy's login page in the way?",
            call->url);
    return true;
}

bool lyre_download_describe(const char *url, lyre_remote_file *file, lyre_error *error) {
    *file = (lyre_remote_file){0};
    request call;
    bool ok = request_begin(&call, url, error) && describe(&call, file, error);
    request_end(&call);
    return ok;
}

static bool has_hash(const char *path, const char *hash) {
    lyre_mapping file;
    lyre_error ignored;
    if (!lyre_map_file(path, &file, &ignored))
        return false;
    bool git = strlen(hash) == SHA1_DIGITS;
    char prefix[32];
    size_t prefix_size =
        git ? (size_t)snprintf(prefix, sizeof prefix, "blob %zu", file.size) + 1 : 0;
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned digest_size = 0;
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    bool ok = context && EVP_DigestInit_ex(context, git ? EVP_sha1() : EVP_sha256(), NULL) &&
              EVP_DigestUpdate(context, prefix, prefix_size) &&
              EVP_DigestUpdate(context, file.data, file.size) &&
              EVP_DigestFinal_ex(context, digest, &digest_size);
    EVP_MD_CTX_free(context);
    lyre_unmap_file(&file);
    char text[2 * EVP_MAX_MD_SIZE + 1] = "";
    for (size_t i = 0; i < digest_size; i++)
        snprintf(text + 2 * i, 3, "%02x", digest[i]);
    return ok && strcmp(text, hash) == 0;
}

typedef struct {
    const char *hash;
    lyre_path path; /* of the incomplete file */
    FILE *stream, *progress;
    off_t start; /* the bytes that were there before this try */
    int percent; /* last shown, or -1 */
} transfer;

static int show_progress(void *context, curl_off_t total, curl_off_t done, curl_off_t to_send,
                         curl_off_t sent) {
    (void)to_send, (void)sent;
    transfer *file = context;
    if (total < 1000000) /* a small file, or a redirect's body */
        return 0;
    double size = (double)(file->start + total);
    int percent = (int)(100 * (double)(file->start + done) / size);
    if (percent != file->percent) {
        fprintf(file->progress, "\r  %3d%% of %.0f MB", percent, size / 1e6);
        fflush(file->progress);
    }
    file->percent = percent;
    return 0;
}

static bool fill(request *call, transfer *file, lyre_error *error) {
    curl_easy_setopt(call->curl, CURLOPT_WRITEDATA, file->stream);
    curl_easy_setopt(call->curl, CURLOPT_XFERINFOFUNCTION, show_progress);
    curl_easy_setopt(call->curl, CURLOPT_XFERINFODATA, file);
    curl_easy_setopt(call->curl, CURLOPT_NOPROGRESS,
                     (long)!(file->progress && isatty(fileno(file->progress))));
    off_t furthest = 0;
    for (int failures = 0;;) {
        fseeko(file->stream, 0, SEEK_END);
        file->start = ftello(file->stream);
        curl_easy_setopt(call->curl, CURLOPT_RESUME_FROM_LARGE, (curl_off_t)file->start);
        bool ended = perform(call, failures) || call->status == 416; /* nothing lies past `start` */
        if (fflush(file->stream) != 0 || ferror(file->stream))
            return lyre_fail_errno(error, "cannot write %s", file->path.text);
        if (ended && has_hash(file->path.text, file->hash))
            return fsync(fileno(file->stream)) == 0 ||
                   lyre_fail_errno(error, "cannot write %s", file->path.text);

        off_t reached = ftello(file->stream);
        failures = !ended && reached > furthest ? 1 : failures + 1;
        furthest = reached > furthest ? reached : furthest;
        /* Start again where the bytes are wrong, or the server cannot continue. */
        if ((ended || call->result == CURLE_RANGE_ERROR) && ftruncate(fileno(file->stream), 0) != 0)
            return lyre_fail_errno(error, "cannot write %s", file->path.text);
        if (ended && failures == MAX_TRIES)
            return lyre_fail(error,
                             "%s keeps arriving damaged: it does not match the hub's hash %s",
                             call->url, file->hash);
        if (!ended && (failures == MAX_TRIES || !is_worth_retrying(call)))
            return fail_request(call, error);
    }
}

bool lyre_download(const char *url, const char *hash, const char *path, const char *name,
                   FILE *progress, lyre_error *error) {
    if (has_hash(path, hash))
        return true;
    transfer file = {.hash = hash, .progress = progress, .percent = -1};
    if (!lyre_path_format(&file.path, error, "%s.incomplete", path))
        return false;
    file.stream = fopen(file.path.text, "abe");
    if (!file.stream)
        return lyre_fail_errno(error, "cannot write %s", file.path.text);
    if (progress)
        fprintf(progress, "Downloading %s\n", name);
    request call;
    bool ok = request_begin(&call, url, error) && fill(&call, &file, error);
    request_end(&call);
    fclose(file.stream);
    if (progress && file.percent >= 0)
        fputc('\n', progress);
    return ok && lyre_rename(file.path.text, path, error);
}
