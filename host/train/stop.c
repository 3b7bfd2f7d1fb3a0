#include "host/train/stop.h"

#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>

static atomic_bool requested; /* any thread may take the signal */

static void request_stop(int signal_number) {
    (void)signal_number;
    requested = true;
}

void lyre_stop_on_signals(void) {
    struct sigaction action = {.sa_handler = request_stop, .sa_flags = SA_RESTART};
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGUSR1, &action, NULL);
    action.sa_flags |= SA_RESETHAND;
    sigaction(SIGINT, &action, NULL);
    /* Ctrl-C also ends a `tee` behind us, and writing to it must not cost the checkpoint. */
    signal(SIGPIPE, SIG_IGN);
}

bool lyre_stop_requested(void) {
    return requested;
}
