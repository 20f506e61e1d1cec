/* What a ring's requester may have done, and the doing of it. */
#ifndef NUDGE_SERVICE_GRANTS_H
#define NUDGE_SERVICE_GRANTS_H

#include "service/arena.h"

#include <nudge/request.h>

/* In place of a result: the request cannot be answered without waiting. */
#define NUDGE_WOULD_WAIT INT64_MIN

struct nudge_granted_file {
  int fd;
  enum { NUDGE_FILE_IN_MEMORY, NUDGE_FILE_CACHED, NUDGE_FILE_DIRECT } kind;
};

struct nudge_grants {
  nudge_ring_config config; /* Without its files. */
  char *memory;             /* The arena's. */
  struct nudge_arena arena;
  struct nudge_granted_file *files;
  unsigned file_count;
  bool reads_may_wait;
  int signalled; /* A pidfd, which cannot come to name another process. */
};

/* Returns 0 or -errno. Close the grants in either case. */
int nudge_grants_open(struct nudge_grants *grants, const nudge_ring_config *config);
void nudge_grants_close(struct nudge_grants *grants);

/*
 * The request must be in private memory. Nothing in it is trusted. A read that gives
 * NUDGE_WOULD_WAIT has been checked, and may go to nudge_grants_read().
 */
int64_t nudge_grants_answer(struct nudge_grants *grants, const nudge_request *request);
int64_t nudge_grants_read(const struct nudge_grants *grants, const nudge_request *request);

#endif
