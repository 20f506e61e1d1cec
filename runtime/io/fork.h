/* State that the child of fork() must drop. */
#ifndef NUDGE_IO_FORK_H
#define NUDGE_IO_FORK_H

#include "interrupt/thread.h"

#include <errno.h>
#include <pthread.h>

/*
 * Has `reset` run in every child from now on, at no cost to programs that never get here. Threads
 * that race may each register it, so it must bear running twice.
 */
static inline void nudge_after_fork(_Atomic bool *registered, void (*reset)(void)) {
  if (atomic_load_explicit(registered, memory_order_acquire))
    return;
  int saved_errno = errno;
  nudge_hold();
  if (pthread_atfork(NULL, NULL, reset) == 0)
    *registered = true;
  nudge_release();
  errno = saved_errno;
}

#endif
