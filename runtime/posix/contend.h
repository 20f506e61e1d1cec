/* How a task waits for a lock that it can only try. */
#ifndef NUDGE_POSIX_CONTEND_H
#define NUDGE_POSIX_CONTEND_H

#include "posix/limit.h"

/* A waiter that may miss a release looks again after a pause, which doubles up to the longest. */
#define NUDGE_SHORT_PAUSE_NS UINT64_C(10000)
#define NUDGE_LONG_PAUSE_NS UINT64_C(100000000)

struct nudge_contest {
  void *lock;
  const void *queue; /* The address that a release wakes. */
  /*
   * Returns EBUSY to go on waiting, and anything else to end the wait with that result. With EBUSY
   * it sets the first pause, which is NUDGE_FOREVER if the holder's release is sure to wake.
   */
  int (*attempt)(void *lock, uint64_t *pause_ns);
};

/* Returns the attempt's result, ETIMEDOUT or EINVAL. The caller must be free to park. */
int nudge_contend(struct nudge_contest contest, struct nudge_limit limit);

/*
 * Follows a release that woke a waiter. A task that takes a lock over and over may be preempted
 * only ever inside it, and then waiters on its worker would never find the lock free.
 */
void nudge_give_way(void);

/* The id under which glibc records the caller as a lock's owner. */
int nudge_owner_id(void);

/* The kernel's thread ids are below this, and those of tasks are not. */
enum { NUDGE_FIRST_TASK_ID = 1 << 22 };

#endif
