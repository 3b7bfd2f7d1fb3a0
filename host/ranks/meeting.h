/* How ranks find each other, in any order and without MPI. Private to host/ranks.
 *
 * Rank 0 listens, on loopback alone where there is one node, and leaves an invitation in a folder
 * that all ranks see. It holds the address and two random numbers, one for each side to show the
 * other. So an invitation from an earlier attempt leads nowhere, and is read again until it has
 * been replaced. */
#ifndef LYRE_HOST_RANKS_MEETING_H
#define LYRE_HOST_RANKS_MEETING_H

#include "host/ranks/links.h"

/* Rank 0 returns when all have come, and the others when they have reached it. `links` must be
 * initialised, and closed even after a failure. */
bool lyre_meet(const lyre_place *place, const char *folder, int seconds, lyre_links *links,
               lyre_error *error);

#endif
