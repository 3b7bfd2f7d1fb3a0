/* Turns SIGINT, SIGTERM and SIGUSR1 into a request that long loops look at. */
#ifndef LYRE_HOST_TRAIN_STOP_H
#define LYRE_HOST_TRAIN_STOP_H

#include <stdbool.h>

/* Until this is called, the signals end the process. So does a second Ctrl-C. */
void lyre_stop_on_signals(void);
bool lyre_stop_requested(void);

#endif
