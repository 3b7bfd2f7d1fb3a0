#include "host/train/opener.h"

#include <string.h>

#include "host/train/progress.h"

static void *open_device(void *argument) {
    lyre_opener *opener = argument;
    opener->device =
        lyre_device_open(opener->kind, &opener->options, &opener->fallback, &opener->error);
    return NULL;
}

bool lyre_opener_start(lyre_opener *opener, lyre_device_kind kind, lyre_device_options options,
                       lyre_error *error) {
    opener->kind = kind;
    opener->options = options;
    int status = pthread_create(&opener->thread, NULL, open_device, opener);
    opener->running = status == 0;
    return opener->running || lyre_fail(error, "cannot start a thread: %s", strerror(status));
}

static void wait_for_thread(lyre_opener *opener) {
    if (opener->running)
        pthread_join(opener->thread, NULL);
    opener->running = false;
}

bool lyre_opener_check(lyre_opener *opener, lyre_error *error) {
    if (opener->running && pthread_tryjoin_np(opener->thread, NULL) == 0)
        opener->running = false;
    return opener->running || opener->device || lyre_fail(error, "%s", opener->error.message);
}

lyre_device *lyre_opener_finish(lyre_opener *opener, lyre_error *error) {
    wait_for_thread(opener);
    if (lyre_opener_check(opener, error) && opener->fallback.message[0])
        lyre_note("Using the CPU: %s", opener->fallback.message);
    return opener->device;
}

void lyre_opener_close(lyre_opener *opener) {
    wait_for_thread(opener);
    if (opener->device)
        opener->device->ops->close(opener->device);
    opener->device = NULL;
}
