// Locks and futexes that tasks share with tasks of another process, and robust mutexes.
//
// RUN: nudge-cc -O2 %s -o %t && %schedules %t
// RUN: nudge-cc -O2 -static %s -o %t.static && %t.static
// RUN: %t last-thread
// RUN: nudge-cc -O1 -fsanitize=address %s -o %t.asan && %t.asan 2>&1 | count 0

#define _GNU_SOURCE
#include "Inputs/tasks.h"
#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

enum { TASKS = 3, ROUNDS = 10, ALL = 2 * TASKS };

static struct {
  pthread_mutex_t mutex;
  pthread_mutex_t robust[2];
  pthread_cond_t cond;
  pthread_rwlock_t rwlock;
  pthread_spinlock_t spinlock;
  volatile long totals[3];
  int at_cond;
  int at_futex;
  int is_held;
} *shared;

static void make_locks(void) {
  shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  EXPECT(shared != MAP_FAILED);
  pthread_mutexattr_t mutex;
  pthread_mutexattr_init(&mutex);
  pthread_mutexattr_setpshared(&mutex, PTHREAD_PROCESS_SHARED);
  pthread_mutexattr_settype(&mutex, PTHREAD_MUTEX_RECURSIVE);
  EXPECT(pthread_mutex_init(&shared->mutex, &mutex) == 0);
  pthread_mutexattr_setrobust(&mutex, PTHREAD_MUTEX_ROBUST);
  EXPECT(pthread_mutex_init(&shared->robust[0], &mutex) == 0);
  pthread_mutexattr_setprotocol(&mutex, PTHREAD_PRIO_INHERIT);
  EXPECT(pthread_mutex_init(&shared->robust[1], &mutex) == 0);
  pthread_condattr_t cond;
  pthread_condattr_init(&cond);
  pthread_condattr_setpshared(&cond, PTHREAD_PROCESS_SHARED);
  EXPECT(pthread_cond_init(&shared->cond, &cond) == 0);
  pthread_rwlockattr_t rwlock;
  pthread_rwlockattr_init(&rwlock);
  pthread_rwlockattr_setpshared(&rwlock, PTHREAD_PROCESS_SHARED);
  EXPECT(pthread_rwlock_init(&shared->rwlock, &rwlock) == 0);
  EXPECT(pthread_spin_init(&shared->spinlock, PTHREAD_PROCESS_SHARED) == 0);
}

static void meet_everyone(void) {
  EXPECT(pthread_mutex_lock(&shared->mutex) == 0);
  shared->at_cond++;
  EXPECT(pthread_cond_broadcast(&shared->cond) == 0);
  while (shared->at_cond < ALL)
    EXPECT(pthread_cond_wait(&shared->cond, &shared->mutex) == 0);
  EXPECT(pthread_mutex_unlock(&shared->mutex) == 0);

  int seen = __atomic_add_fetch(&shared->at_futex, 1, __ATOMIC_SEQ_CST);
  syscall(SYS_futex, &shared->at_futex, FUTEX_WAKE, INT_MAX);
  for (; seen < ALL; seen = __atomic_load_n(&shared->at_futex, __ATOMIC_SEQ_CST))
    syscall(SYS_futex, &shared->at_futex, FUTEX_WAIT, seen, NULL);
}

static void add(void *unused) {
  (void)unused;
  meet_everyone();
  for (int i = 0; i < ROUNDS; i++) {
    EXPECT(pthread_mutex_lock(&shared->mutex) == 0);
    add_slowly(&shared->totals[0]);
    EXPECT(pthread_mutex_unlock(&shared->mutex) == 0);
    EXPECT(pthread_rwlock_wrlock(&shared->rwlock) == 0);
    add_slowly(&shared->totals[1]);
    EXPECT(pthread_rwlock_unlock(&shared->rwlock) == 0);
    EXPECT(pthread_spin_lock(&shared->spinlock) == 0);
    add_slowly(&shared->totals[2]);
    EXPECT(pthread_spin_unlock(&shared->spinlock) == 0);
  }
}

static void take_robust(void *unused) {
  (void)unused;
  for (int i = 0; i < 2; i++)
    EXPECT(pthread_mutex_lock(&shared->robust[i]) == 0);
}

static void recover_robust(void) {
  for (int i = 0; i < 2; i++) {
    EXPECT(pthread_mutex_lock(&shared->robust[i]) == EOWNERDEAD);
    EXPECT(pthread_mutex_consistent(&shared->robust[i]) == 0);
    EXPECT(pthread_mutex_unlock(&shared->robust[i]) == 0);
  }
}

static void in_child(void *unused) {
  crowd(TASKS, 0, add, NULL);
  take_robust(unused);
  set_flag(&shared->is_held, 1);
  nudge_sleep(NUDGE_FOREVER);
}

static void kill_soon(void *child) {
  nudge_sleep(MILLISECOND);
  EXPECT(kill(*(pid_t *)child, SIGKILL) == 0);
}

static void in_parent(void *child) {
  crowd(TASKS, 0, add, NULL);
  await_flag(&shared->is_held, 1);
  for (int i = 0; i < 3; i++)
    EXPECT(shared->totals[i] == ALL * ROUNDS);
  nudge_task *killer = spawn(kill_soon, child);
  recover_robust();
  join(killer);

  join(spawn(take_robust, NULL));
  recover_robust();
}

int main(int argc, char **argv) {
  make_locks();
  pid_t child = fork();
  EXPECT(child >= 0);
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    run(in_child, NULL);
  }
  run(in_parent, &child);
  EXPECT(waitpid(child, NULL, 0) == child);
  /* The process ends with its last thread, so no thread that held a lock for a task may stay. */
  if (argc > 1)
    pthread_exit(argv);
}
