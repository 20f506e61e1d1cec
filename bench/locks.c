/*
 * What nudge adds to uncontended calls of glibc's locks, in nanoseconds. Build it once with clang
 * and once with nudge-cc, and compare.
 */
#include <pthread.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#if __has_include(<nudge/nudge.h>)
#include <nudge/nudge.h>
#else
#define NUDGE_NO_PROBES
#endif

enum { BATCHES = 200, CALLS = 1000 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t shared_mutex;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t cond = PTHREAD_COND_INITIALIZER;

static double now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return ((double)now.tv_sec * 1e9) + (double)now.tv_nsec;
}

/* A macro, so that the loop holds nothing but the calls. */
#define PRINT_BEST(name, calls)                                                                    \
  do {                                                                                             \
    double best = 1e18;                                                                            \
    for (int batch = 0; batch < BATCHES; batch++) {                                                \
      double begun = now_ns();                                                                     \
      for (int i = 0; i < CALLS; i++)                                                              \
        (void)(calls);                                                                             \
      double took = now_ns() - begun;                                                              \
      best = took < best ? took : best;                                                            \
    }                                                                                              \
    printf("  %s %.1f", name, best / CALLS);                                                       \
  } while (0)

NUDGE_NO_PROBES static void measure(void *title) {
  printf("%-24s", (const char *)title);
  PRINT_BEST("mutex", (pthread_mutex_lock(&mutex), pthread_mutex_unlock(&mutex)));
  PRINT_BEST("rwlock", (pthread_rwlock_rdlock(&rwlock), pthread_rwlock_unlock(&rwlock)));
  PRINT_BEST("signal", pthread_cond_signal(&cond));
  PRINT_BEST("syscall", syscall(SYS_getppid));
  PRINT_BEST("shared", (pthread_mutex_lock(&shared_mutex), pthread_mutex_unlock(&shared_mutex)));
  putchar('\n');
}

/* glibc's locks are cheaper until a process has had a second thread. */
static void *measure_in_thread(void *unused) {
  measure("thread");
  return unused;
}

int main(void) {
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
  pthread_mutex_init(&shared_mutex, &attributes);

  pthread_t thread;
  if (pthread_create(&thread, NULL, measure_in_thread, NULL) || pthread_join(thread, NULL))
    return 1;
#ifdef NUDGE_FOREVER
  if (nudge_run(&(nudge_config){.workers = 1}, measure, "task") != 0)
    return 1;
  measure("thread, after tasks");
#endif
}
