// The locks of <threads.h>.
//
// RUN: nudge-cc -O2 %s -o %t && %schedules %t
// RUN: nudge-cc -O2 -static %s -o %t.static && %t.static
//
// The runtime comes first in the search order even if the command names libc.
// RUN: nudge-cc -O2 %s -lc -o %t.libc && %t.libc

#include "Inputs/tasks.h"
#include <threads.h>

enum { TASKS = 6, THREADS = 2 };

static once_flag once = ONCE_FLAG_INIT;
static mtx_t mutex;
static cnd_t cond;
static volatile long total;

static void make_locks(void) {
  compute();
  EXPECT(mtx_init(&mutex, mtx_timed | mtx_recursive) == thrd_success);
  EXPECT(cnd_init(&cond) == thrd_success);
}

static void meet(void *unused) {
  (void)unused;
  call_once(&once, make_locks);
  EXPECT(mtx_lock(&mutex) == thrd_success);
  add_slowly(&total);
  if (total == TASKS + THREADS)
    EXPECT(cnd_signal(&cond) == thrd_success);
  while (total < TASKS + THREADS)
    EXPECT(cnd_wait(&cond, &mutex) == thrd_success);
  EXPECT(cnd_broadcast(&cond) == thrd_success);
  EXPECT(mtx_unlock(&mutex) == thrd_success);
}

static void be_refused(void *unused) {
  (void)unused;
  struct timespec soon = time_in(CLOCK_REALTIME, MILLISECOND);
  EXPECT(mtx_trylock(&mutex) == thrd_busy && mtx_timedlock(&mutex, &soon) == thrd_timedout);
  EXPECT(mtx_unlock(&mutex) == thrd_error);
}

static void first(void *unused) {
  (void)unused;
  crowd(TASKS, THREADS, meet, NULL);
  EXPECT(mtx_lock(&mutex) == thrd_success);
  crowd(1, 1, be_refused, NULL);
  EXPECT(cnd_timedwait(&cond, &mutex, &(struct timespec){0}) == thrd_timedout);
  EXPECT(mtx_unlock(&mutex) == thrd_success);
}

int main(void) {
  run(first, NULL);
}
