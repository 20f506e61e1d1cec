/* Waits on a condition variable whose clock is not the default, which glibc's old layout lacks. */
#include <errno.h>
#include <pthread.h>
#include <time.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

/* Returns 0 if the wait timed out, and not early. */
int wait_briefly(void) {
  pthread_condattr_t attributes;
  pthread_condattr_init(&attributes);
  pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
  pthread_cond_t cond;
  pthread_cond_init(&cond, &attributes);
  struct timespec due;
  clock_gettime(CLOCK_MONOTONIC, &due);
  due.tv_nsec += 10000000;
  due.tv_sec += due.tv_nsec / 1000000000;
  due.tv_nsec %= 1000000000;

  pthread_mutex_lock(&mutex);
  int result;
  while ((result = pthread_cond_timedwait(&cond, &mutex, &due)) == 0)
    ;
  pthread_mutex_unlock(&mutex);
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return result != ETIMEDOUT || (now.tv_sec == due.tv_sec && now.tv_nsec < due.tv_nsec) ||
         now.tv_sec < due.tv_sec;
}
