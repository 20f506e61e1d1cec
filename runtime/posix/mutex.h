/* What condition variables need of mutexes. */
#ifndef NUDGE_POSIX_MUTEX_H
#define NUDGE_POSIX_MUTEX_H

#include "interrupt/thread.h"

#include <pthread.h>
#include <stdbool.h>

/* True for the process-shared, robust, priority-inheriting and priority-protected kinds. */
static inline bool nudge_mutex_needs_proxy(const pthread_mutex_t *mutex) {
  enum { ROBUST = 16, INHERIT = 32, PROTECT = 64, SHARED = 128 }; /* From glibc's pthreadP.h. */
  return __atomic_load_n(&mutex->__data.__kind, __ATOMIC_RELAXED) &
         (ROBUST | INHERIT | PROTECT | SHARED);
}

/* For each unlock. The lock may have been taken before the first task ran. */
static inline void nudge_mutex_count_out(void) {
  nudge_self.mutexes -= nudge_self.mutexes > 0;
}

/* Counts the kernel threads that are in a condition wait with this mutex, or with a few others. */
_Atomic unsigned *nudge_mutex_unseen_waiters(const pthread_mutex_t *mutex);

#endif
