// Condition variables carry wakes from tasks and kernel threads to both.
//
// RUN: nudge-cc -O2 %s -o %t && %schedules %t
// RUN: nudge-cc -O2 -static %s -o %t.static && %t.static
// RUN: nudge-cc -O1 -fsanitize=address %s -o %t.asan && env WORKERS=2 %t.asan 2>&1 | count 0
// RUN: %if cross %{ %cross-cc -O2 %s -o %t.cross && env WORKERS=2 %cross-run %t.cross %}

#define _GNU_SOURCE
#include "Inputs/tasks.h"
#include <errno.h>
#include <sys/mman.h>

enum { ROUNDS = 25, PLAYERS = 4 };

static pthread_mutex_t mutex = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static pthread_cond_t conds[PLAYERS];
static int seats;
static int turn;

/* Passes a turn around a ring, with one signal for each move. */
static void play(void *unused) {
  (void)unused;
  EXPECT(pthread_mutex_lock(&mutex) == 0);
  int seat = seats++;
  for (int i = 0; i < ROUNDS; i++) {
    while (turn % PLAYERS != seat)
      EXPECT(pthread_cond_wait(&conds[seat], &mutex) == 0);
    turn++;
    EXPECT(pthread_cond_signal(&conds[turn % PLAYERS]) == 0);
  }
  EXPECT(pthread_mutex_unlock(&mutex) == 0);
}

static void play_rings(void) {
  for (int threads = 0; threads <= PLAYERS; threads += 2) {
    seats = turn = 0;
    crowd(PLAYERS - threads, threads, play, NULL);
    EXPECT(turn == PLAYERS * ROUNDS);
  }
}

/* The last to arrive frees the variable at once, as POSIX allows. */
static void meet(void *arg) {
  pthread_cond_t *cond = arg;
  pthread_mutex_lock(&mutex);
  if (++seats == 2 * PLAYERS) {
    EXPECT(pthread_cond_broadcast(cond) == 0 && pthread_cond_destroy(cond) == 0);
    EXPECT(munmap(cond, sizeof *cond) == 0);
  }
  while (seats < 2 * PLAYERS)
    EXPECT(pthread_cond_wait(cond, &mutex) == 0);
  pthread_mutex_unlock(&mutex);
}

static void time_out(clockid_t clock, int sharing) {
  pthread_condattr_t attributes;
  pthread_condattr_init(&attributes);
  pthread_condattr_setclock(&attributes, clock);
  pthread_condattr_setpshared(&attributes, sharing);
  pthread_cond_t cond;
  pthread_cond_init(&cond, &attributes);
  EXPECT(pthread_cond_wait(&cond, &mutex) == EPERM);

  pthread_mutex_lock(&mutex);
  int result;
  struct timespec soon = time_in(clock, 2 * MILLISECOND);
  while ((result = pthread_cond_timedwait(&cond, &mutex, &soon)) == 0)
    ;
  EXPECT(result == ETIMEDOUT && has_passed(clock, soon));
  soon = time_in(CLOCK_MONOTONIC, MILLISECOND);
  while ((result = pthread_cond_clockwait(&cond, &mutex, CLOCK_MONOTONIC, &soon)) == 0)
    ;
  EXPECT(result == ETIMEDOUT && has_passed(CLOCK_MONOTONIC, soon));
  EXPECT(pthread_cond_timedwait(&cond, &mutex, &(struct timespec){.tv_nsec = -1}) == EINVAL);
  EXPECT(pthread_mutex_unlock(&mutex) == 0);
}

/* glibc releases the mutex inside this wait, where nudge does not see it. */
static void hold_then_wait(void *stage) {
  pthread_mutex_lock(&mutex);
  set_flag(stage, 1);
  nudge_sleep(5 * MILLISECOND);
  while (*(int *)stage != 2)
    pthread_cond_wait(&conds[0], &mutex);
  pthread_mutex_unlock(&mutex);
}

static void release_waiter(void *stage) {
  await_flag(stage, 1);
  pthread_mutex_lock(&mutex);
  set_flag(stage, 2);
  pthread_cond_signal(&conds[0]);
  pthread_mutex_unlock(&mutex);
}

static void unlock(void *unused) {
  (void)unused;
  EXPECT(pthread_mutex_unlock(&mutex) == 0);
}

static void wait_for_ever(void *unused) {
  pthread_mutex_lock(&mutex);
  pthread_cleanup_push(unlock, unused);
  for (;;)
    pthread_cond_wait(&conds[0], &mutex);
  pthread_cleanup_pop(0);
}

static void first(void *early_stage) {
  release_waiter(early_stage);
}

static void second(void *unused) {
  (void)unused;
  play_rings();

  seats = 0;
  void *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  crowd(PLAYERS, PLAYERS, meet, page);

  time_out(CLOCK_REALTIME, PTHREAD_PROCESS_PRIVATE);
  time_out(CLOCK_MONOTONIC, PTHREAD_PROCESS_PRIVATE);
  time_out(CLOCK_MONOTONIC, PTHREAD_PROCESS_SHARED);

  int stage = 0;
  party thread;
  begin(&thread, false, hold_then_wait, &stage);
  release_waiter(&stage);
  finish(&thread);

  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
  pthread_mutex_init(&mutex, &attributes);
  play_rings();
}

int main(void) {
  /* This thread is in its wait before the process has had a task. */
  int stage = 0;
  party thread;
  begin(&thread, false, hold_then_wait, &stage);
  await_flag(&stage, 1);
  pthread_mutex_lock(&mutex);
  pthread_mutex_unlock(&mutex);
  run(first, &stage);
  finish(&thread);

  /* The wait is still a cancellation point for kernel threads. */
  void *result;
  begin(&thread, false, wait_for_ever, NULL);
  EXPECT(pthread_cancel(thread.thread) == 0 && pthread_join(thread.thread, &result) == 0);
  EXPECT(result == PTHREAD_CANCELED);

  run(second, NULL);
}
