/* A thread that keeps a rank's deadlines, because the main one may be stuck in the GPU's driver.
 * Private to host/ranks.
 *
 * It exchanges pulses with the linked ranks. At the first fault, its own or another's, it tells
 * them, breaks the data links and aborts the group, which frees the main thread to return. */
#ifndef LYRE_HOST_RANKS_WATCH_H
#define LYRE_HOST_RANKS_WATCH_H

#include <pthread.h>
#include <stdatomic.h>

#include "core/group.h"
#include "host/ranks/links.h"

enum { LYRE_GRACE_SECONDS = 30 };

/* Starts as {0}, and must not move; the caller sets the first five fields and owns them. */
typedef struct {
    int rank, seconds;
    const lyre_links *links;
    lyre_group *group;
    /* Called where a fault has not led to lyre_watch_end within LYRE_GRACE_SECONDS. */
    void (*give_up)(const lyre_error *);

    _Atomic int64_t step; /* for messages */
    atomic_uint progress; /* it must change every `seconds` */
    atomic_bool resting;  /* unless this is set */
    atomic_bool accusing, faulted, aborted, ending;
    lyre_error accusation, fault; /* each is written before its flag */
    pthread_t thread;
    bool running;
} lyre_watch;

bool lyre_watch_start(lyre_watch *watch, lyre_error *error);
/* Makes `error` the run's fault, unless another came first, and waits for that verdict. */
void lyre_watch_accuse(lyre_watch *watch, const lyre_error *error);
/* Puts this rank and its step in front of `what`, and returns false. */
bool lyre_watch_fail(const lyre_watch *watch, const char *what, lyre_error *error);
/* Without a fault, it says goodbye. */
void lyre_watch_end(lyre_watch *watch);

#endif
