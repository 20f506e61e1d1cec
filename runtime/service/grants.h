/* What a ring's requester may have done, and the doing of it. */
#ifndef NUDGE_SERVICE_GRANTS_H
#define NUDGE_SERVICE_GRANTS_H

#include "service/arena.h"

#include <nudge/request.h>

struct nudge_grants {
  nudge_ring_config config; /* Without its files. */
  char *memory;             /* The arena's. */
  struct nudge_arena arena;
  int *files;
  unsigned file_count;
  int signalled; /* A pidfd, which cannot come to name another process. */
};

/* Returns 0 or -errno. Close the grants in either case. */
int nudge_grants_open(struct nudge_grants *grants, const nudge_ring_config *config);
void nudge_grants_close(struct nudge_grants *grants);

/* The request must be in private memory. Nothing in it is trusted. */
int64_t nudge_grants_answer(struct nudge_grants *grants, const nudge_request *request);

#endif
