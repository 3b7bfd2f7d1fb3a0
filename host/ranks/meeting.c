#include "host/ranks/meeting.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/files.h"

#define INVITATION_FILE ".ranks"
enum { INVITATION_VERSION = 1, PATIENCE_SECONDS = 3, RETRY_MILLISECONDS = 50 };

typedef struct {
    uint64_t version;
    uint64_t secrets[2]; /* the guests', then rank 0's */
    char attempt[sizeof lyre_alone.attempt];
    char host[256], port[8];
} invitation;

typedef struct {
    uint64_t secret;
    uint32_t rank, size, channel, unused;
} greeting;

typedef struct {
    const lyre_place *place;
    lyre_path path;
    int seconds;
    double deadline;
    lyre_links *links;
} meeting;

static void keep(meeting *m, uint32_t rank, uint32_t channel, int socket) {
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    if (channel == LYRE_DATA)
        lyre_set_patience(socket, 0);
    m->links->sockets[rank][channel] = socket;
}

static bool listen_on(int listener, const lyre_place *place, invitation *card, lyre_error *error) {
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_addr = {htonl(place->one_node ? INADDR_LOOPBACK : INADDR_ANY)}};
    socklen_t length = sizeof address;
    *card = (invitation){.version = INVITATION_VERSION, .host = "127.0.0.1"};
    if (listener < 0 || bind(listener, (struct sockaddr *)&address, length) != 0 ||
        listen(listener, LYRE_CHANNELS * LYRE_MAX_RANKS) != 0 ||
        getsockname(listener, (struct sockaddr *)&address, &length) != 0 ||
        getrandom(card->secrets, sizeof card->secrets, 0) < 0 ||
        (!place->one_node && gethostname(card->host, sizeof card->host - 1) != 0))
        return lyre_fail_errno(error, "cannot listen for the other ranks");
    snprintf(card->port, sizeof card->port, "%d", ntohs(address.sin_port));
    memcpy(card->attempt, place->attempt, sizeof card->attempt);
    return true;
}

static bool publish(const meeting *m, const invitation *card, lyre_error *error) {
    lyre_new_file file;
    if (!lyre_new_file_begin(&file, m->path.text, error))
        return false;
    fchmod(fileno(file.stream), S_IRUSR | S_IWUSR); /* where the file system has permissions */
    fwrite(card, sizeof *card, 1, file.stream);
    return lyre_new_file_commit(&file, error);
}

static bool check_guest(const meeting *m, const greeting *guest, lyre_error *error) {
    if (guest->size != (uint32_t)m->place->size || guest->rank == 0 || guest->rank >= guest->size ||
        guest->channel >= LYRE_CHANNELS)
        return lyre_fail(error, "a process came as rank %u of %u to a run of %d ranks", guest->rank,
                         guest->size, m->place->size);
    return m->links->sockets[guest->rank][guest->channel] < 0 ||
           lyre_fail(error,
                     "two processes came as rank %u; end any that are left of an earlier start",
                     guest->rank);
}

/* A stranger is turned away without an error. */
static bool admit(meeting *m, int listener, const invitation *card, lyre_error *error) {
    if (poll(&(struct pollfd){.fd = listener, .events = POLLIN}, 1, RETRY_MILLISECONDS) <= 0)
        return true;
    int socket = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    if (socket < 0)
        return true;
    lyre_set_patience(socket, PATIENCE_SECONDS);
    greeting guest;
    bool invited = lyre_receive(socket, &guest, sizeof guest) && guest.secret == card->secrets[0];
    bool ok = !invited || check_guest(m, &guest, error);
    if (invited && ok && lyre_send(socket, &card->secrets[1], sizeof card->secrets[1]))
        keep(m, guest.rank, guest.channel, socket);
    else
        close(socket);
    return ok;
}

/* Or 0 where none is. A rank's pulse comes last. */
static int first_missing(const meeting *m) {
    for (int rank = 1; rank < m->place->size; rank++)
        if (m->links->sockets[rank][LYRE_PULSE] < 0)
            return rank;
    return 0;
}

static bool host(meeting *m, lyre_error *error) {
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    invitation card;
    bool ok = listen_on(listener, m->place, &card, error) && publish(m, &card, error);
    while (ok && first_missing(m))
        ok = lyre_seconds() < m->deadline
                 ? admit(m, listener, &card, error)
                 : lyre_fail(error,
                             "rank %d did not arrive within %d s (train.rank_timeout); see its "
                             "output, and check that all ranks share the run's folder",
                             first_missing(m), m->seconds);
    unlink(m->path.text);
    if (listener >= 0)
        close(listener);
    if (!ok)
        lyre_links_tell_fault(m->links, error);
    return ok;
}

static bool read_invitation(const meeting *m, invitation *card, lyre_error *why) {
    FILE *file = fopen(m->path.text, "rbe");
    if (!file)
        return lyre_fail_errno(why, "cannot read %s", m->path.text);
    bool whole = fread(card, sizeof *card, 1, file) == 1;
    fclose(file);
    card->host[sizeof card->host - 1] = card->port[sizeof card->port - 1] = '\0';
    return (whole && card->version == INVITATION_VERSION &&
            strncmp(card->attempt, m->place->attempt, sizeof card->attempt) == 0) ||
           lyre_fail(why, "%s is from an earlier attempt", m->path.text);
}

static int dial(const invitation *card, lyre_error *why) {
    struct addrinfo wanted = {.ai_family = AF_INET, .ai_socktype = SOCK_STREAM}, *found;
    int status = getaddrinfo(card->host, card->port, &wanted, &found), line = -1;
    if (status != 0) {
        lyre_fail(why, "cannot find %s: %s", card->host, gai_strerror(status));
        return -1;
    }
    for (const struct addrinfo *each = found; each && line < 0; each = each->ai_next) {
        line = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
        if (line < 0)
            break;
        lyre_set_patience(line, PATIENCE_SECONDS);
        if (connect(line, each->ai_addr, each->ai_addrlen) != 0) {
            lyre_fail_errno(why, "cannot reach %s, port %s", card->host, card->port);
            close(line);
            line = -1;
        }
    }
    freeaddrinfo(found);
    return line;
}

static bool visit(meeting *m, lyre_channel channel, lyre_error *why) {
    invitation card = {0};
    int line = read_invitation(m, &card, why) ? dial(&card, why) : -1;
    if (line < 0)
        return false;
    greeting hello = {card.secrets[0], m->place->rank, m->place->size, channel, 0};
    uint64_t answer;
    /* Rank 0 may be waiting on a stranger, so give it longer than it gives one. */
    lyre_set_patience(line, 4 * PATIENCE_SECONDS);
    if (!lyre_send(line, &hello, sizeof hello) || !lyre_receive(line, &answer, sizeof answer) ||
        answer != card.secrets[1]) {
        close(line);
        return lyre_fail(why, "%s, port %s, is not this run's rank 0", card.host, card.port);
    }
    keep(m, 0, channel, line);
    return true;
}

static bool attend(meeting *m, lyre_error *error) {
    lyre_error why = {"cannot open a socket"};
    for (lyre_channel channel = 0; channel < LYRE_CHANNELS; channel++)
        while (!visit(m, channel, &why)) {
            if (lyre_seconds() > m->deadline)
                return lyre_fail(error,
                                 "rank 0 did not arrive within %d s (train.rank_timeout): %s",
                                 m->seconds, why.message);
            poll(NULL, 0, RETRY_MILLISECONDS);
        }
    return true;
}

bool lyre_meet(const lyre_place *place, const char *folder, int seconds, lyre_links *links,
               lyre_error *error) {
    meeting m = {place, .seconds = seconds, .deadline = lyre_seconds() + seconds, .links = links};
    return lyre_path_join(&m.path, folder, INVITATION_FILE, error) &&
           (place->rank == 0 ? host(&m, error) : attend(&m, error));
}
