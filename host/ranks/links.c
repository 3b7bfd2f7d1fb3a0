#include "host/ranks/links.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

void lyre_links_init(lyre_links *links) {
    for (int rank = 0; rank < LYRE_MAX_RANKS; rank++)
        links->sockets[rank][LYRE_DATA] = links->sockets[rank][LYRE_PULSE] = -1;
}

/* Closing with unread input resets the connection, which could cost our last words. */
static void drain_and_close(int socket) {
    char unread[256];
    while (recv(socket, unread, sizeof unread, MSG_DONTWAIT) > 0) {
    }
    close(socket);
}

void lyre_links_close(lyre_links *links) {
    for (int rank = 0; rank < LYRE_MAX_RANKS; rank++)
        for (int channel = 0; channel < LYRE_CHANNELS; channel++)
            if (links->sockets[rank][channel] >= 0)
                drain_and_close(links->sockets[rank][channel]);
    lyre_links_init(links);
}

void lyre_links_pulse(const lyre_links *links, char pulse) {
    for (int rank = 0; rank < LYRE_MAX_RANKS; rank++)
        if (links->sockets[rank][LYRE_PULSE] >= 0)
            send(links->sockets[rank][LYRE_PULSE], &pulse, 1, MSG_DONTWAIT | MSG_NOSIGNAL);
}

void lyre_links_tell_fault(const lyre_links *links, const lyre_error *fault) {
    lyre_links_pulse(links, LYRE_PULSE_FAULT);
    for (int rank = 0; rank < LYRE_MAX_RANKS; rank++)
        if (links->sockets[rank][LYRE_PULSE] >= 0)
            lyre_send(links->sockets[rank][LYRE_PULSE], fault, sizeof *fault);
}

bool lyre_send(int socket, const void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t sent = send(socket, (const char *)data + done, size - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return false;
        done += sent > 0 ? (size_t)sent : 0;
    }
    return true;
}

bool lyre_receive(int socket, void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t received = recv(socket, (char *)data + done, size - done, 0);
        if (received == 0 || (received < 0 && errno != EINTR))
            return false;
        done += received > 0 ? (size_t)received : 0;
    }
    return true;
}

void lyre_set_patience(int socket, int seconds) {
    struct timeval limit = {.tv_sec = seconds};
    setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
}
