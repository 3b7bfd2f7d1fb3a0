/* The connections between rank 0 and each other rank. Private to host/ranks. */
#ifndef LYRE_HOST_RANKS_LINKS_H
#define LYRE_HOST_RANKS_LINKS_H

#include <stddef.h>

#include "host/ranks/place.h"

/* The main thread talks on the first, and the watch on the second. */
typedef enum { LYRE_DATA, LYRE_PULSE, LYRE_CHANNELS } lyre_channel;

/* What travels as a pulse. A fault is followed by a lyre_error. */
enum { LYRE_PULSE_ALIVE = '.', LYRE_PULSE_GOODBYE = 'G', LYRE_PULSE_FAULT = 'F' };

/* Sockets by the rank at the other end, or -1. A pulse socket gives up after a few seconds. */
typedef struct {
    int sockets[LYRE_MAX_RANKS][LYRE_CHANNELS];
} lyre_links;

void lyre_links_init(lyre_links *links);
void lyre_links_close(lyre_links *links);
/* These two speak to all linked ranks, and leave it to the watch to find a broken link. */
void lyre_links_pulse(const lyre_links *links, char pulse);
void lyre_links_tell_fault(const lyre_links *links, const lyre_error *fault);

/* All the bytes, or false. */
bool lyre_send(int socket, const void *data, size_t size);
bool lyre_receive(int socket, void *data, size_t size);
/* How long one call on the socket may wait; 0 is for ever. */
void lyre_set_patience(int socket, int seconds);

#endif
