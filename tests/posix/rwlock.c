// Every kind of read-write lock, among tasks and kernel threads.
//
// RUN: nudge-cc -O2 %s -o %t && %schedules %t
// RUN: nudge-cc -O2 -static %s -o %t.static && %t.static
// RUN: %if cross %{ %cross-cc -O2 -static %s -o %t.cross && env WORKERS=2 %cross-run %t.cross %}

#define _GNU_SOURCE
#include "Inputs/tasks.h"
#include <errno.h>

enum { TASKS = 6, THREADS = 2, ROUNDS = 10 };

static pthread_rwlock_t lock;
static volatile long total;

static void read_and_write(void *unused) {
  (void)unused;
  for (int i = 0; i < ROUNDS; i++) {
    EXPECT(pthread_rwlock_wrlock(&lock) == 0);
    add_slowly(&total);
    EXPECT(pthread_rwlock_unlock(&lock) == 0);
    EXPECT(pthread_rwlock_rdlock(&lock) == 0);
    long seen = total;
    compute();
    EXPECT(total == seen);
    EXPECT(pthread_rwlock_unlock(&lock) == 0);
  }
}

static void read_together(void *inside) {
  EXPECT(pthread_rwlock_rdlock(&lock) == 0);
  __atomic_fetch_add((int *)inside, 1, __ATOMIC_RELAXED);
  await_flag(inside, TASKS + THREADS);
  EXPECT(pthread_rwlock_unlock(&lock) == 0);
}

static void fail_to_write(void *unused) {
  (void)unused;
  EXPECT(pthread_rwlock_trywrlock(&lock) == EBUSY);
  struct timespec soon = time_in(CLOCK_REALTIME, MILLISECOND);
  EXPECT(pthread_rwlock_timedwrlock(&lock, &soon) == ETIMEDOUT && has_passed(CLOCK_REALTIME, soon));
  EXPECT(pthread_rwlock_clockwrlock(&lock, CLOCK_THREAD_CPUTIME_ID, &soon) == EINVAL);
}

static void fail_to_read(void *unused) {
  (void)unused;
  EXPECT(pthread_rwlock_tryrdlock(&lock) == EBUSY);
  struct timespec soon = time_in(CLOCK_MONOTONIC, MILLISECOND);
  EXPECT(pthread_rwlock_clockrdlock(&lock, CLOCK_MONOTONIC, &soon) == ETIMEDOUT);
  EXPECT(has_passed(CLOCK_MONOTONIC, soon));
  EXPECT(pthread_rwlock_timedrdlock(&lock, &(struct timespec){.tv_nsec = -1}) == EINVAL);
}

static void write_once(void *unused) {
  (void)unused;
  EXPECT(pthread_rwlock_wrlock(&lock) == 0);
  EXPECT(pthread_rwlock_wrlock(&lock) == EDEADLK && pthread_rwlock_rdlock(&lock) == EDEADLK);
  crowd(2, 1, fail_to_read, NULL);
  EXPECT(pthread_rwlock_unlock(&lock) == 0);
}

static void check_kind(int kind, int sharing) {
  pthread_rwlockattr_t attributes;
  pthread_rwlockattr_init(&attributes);
  pthread_rwlockattr_setkind_np(&attributes, kind);
  pthread_rwlockattr_setpshared(&attributes, sharing);
  EXPECT(pthread_rwlock_init(&lock, &attributes) == 0);

  total = 0;
  crowd(TASKS, 0, read_and_write, NULL);
  crowd(TASKS, THREADS, read_and_write, NULL);
  EXPECT(total == (2 * TASKS + THREADS) * ROUNDS);
  int inside = 0;
  crowd(TASKS, THREADS, read_together, &inside);

  EXPECT(pthread_rwlock_rdlock(&lock) == 0);
  crowd(2, 1, fail_to_write, NULL);
  nudge_task *writer = spawn(write_once, NULL);
  nudge_sleep(MILLISECOND);
  if (kind == PTHREAD_RWLOCK_PREFER_READER_NP)
    EXPECT(pthread_rwlock_rdlock(&lock) == 0 && pthread_rwlock_unlock(&lock) == 0);
  else /* Goes on until the waiting writer keeps readers out. */
    while (pthread_rwlock_tryrdlock(&lock) == 0) {
      EXPECT(pthread_rwlock_unlock(&lock) == 0);
      nudge_sleep(MILLISECOND);
    }
  EXPECT(pthread_rwlock_unlock(&lock) == 0);
  join(writer);
  EXPECT(pthread_rwlock_trywrlock(&lock) == 0 && pthread_rwlock_unlock(&lock) == 0);
}

static void first(void *unused) {
  (void)unused;
  check_kind(PTHREAD_RWLOCK_PREFER_READER_NP, PTHREAD_PROCESS_PRIVATE);
  check_kind(PTHREAD_RWLOCK_PREFER_READER_NP, PTHREAD_PROCESS_SHARED);
  check_kind(PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP, PTHREAD_PROCESS_PRIVATE);
}

int main(void) {
  run(first, NULL);
}
