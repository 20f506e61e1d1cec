/* The locks of C11. They are pthread locks, but glibc's own would reach those past entry.c. */
#include "posix/entry.h"

#include <errno.h>
#include <pthread.h>
#include <threads.h>

static int as_c11(int error) {
  switch (error) {
  case 0:
    return thrd_success;
  case ENOMEM:
    return thrd_nomem;
  case ETIMEDOUT:
    return thrd_timedout;
  default:
    return thrd_error;
  }
}

NUDGE_ENTRY int mtx_lock(mtx_t *mutex) {
  return as_c11(pthread_mutex_lock((pthread_mutex_t *)mutex));
}

NUDGE_ENTRY int mtx_timedlock(mtx_t *mutex, const struct timespec *time) {
  return as_c11(pthread_mutex_timedlock((pthread_mutex_t *)mutex, time));
}

NUDGE_ENTRY int mtx_unlock(mtx_t *mutex) {
  return as_c11(pthread_mutex_unlock((pthread_mutex_t *)mutex));
}

NUDGE_ENTRY int cnd_wait(cnd_t *cond, mtx_t *mutex) {
  return as_c11(nudge_entry_pthread_cond_wait((pthread_cond_t *)cond, (pthread_mutex_t *)mutex));
}

NUDGE_ENTRY int cnd_timedwait(cnd_t *cond, mtx_t *mutex, const struct timespec *time) {
  return as_c11(
      nudge_entry_pthread_cond_timedwait((pthread_cond_t *)cond, (pthread_mutex_t *)mutex, time));
}

NUDGE_ENTRY int cnd_signal(cnd_t *cond) {
  return as_c11(nudge_entry_pthread_cond_signal((pthread_cond_t *)cond));
}

NUDGE_ENTRY int cnd_broadcast(cnd_t *cond) {
  return as_c11(nudge_entry_pthread_cond_broadcast((pthread_cond_t *)cond));
}

NUDGE_ENTRY void call_once(once_flag *flag, void (*routine)(void)) {
  pthread_once((pthread_once_t *)flag, routine);
}
