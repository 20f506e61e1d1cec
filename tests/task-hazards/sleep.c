// A short sleep is never early and is not rounded to milliseconds. An idle runtime does nothing.
//
// RUN: nudge-cc -O2 %s -o %t && %schedules %t
// RUN: env NUDGE_BACKEND=epoll %schedules %t

#include "../posix/Inputs/tasks.h"
#include <nudge/io.h>

enum { SLEEP_NS = 50 * MICROSECOND, SLEEPS = 50, MOST_SLEEPS = 5000, IDLE_NS = 100 * MILLISECOND };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int pipe_ends[2];

/* A busy machine can only add to a sleep, so the shortest shows what was asked of the kernel. */
static void sleep_briefly(void *unused) {
  (void)unused;
  uint64_t shortest = NUDGE_FOREVER;
  for (int i = 0; i < SLEEPS || shortest >= MILLISECOND / 2; i++) {
    EXPECT(i < MOST_SLEEPS);
    struct timespec due = time_in(CLOCK_MONOTONIC, SLEEP_NS);
    uint64_t begun = nudge_now();
    nudge_sleep(SLEEP_NS);
    uint64_t took = nudge_now() - begun;
    EXPECT(has_passed(CLOCK_MONOTONIC, due));
    shortest = took < shortest ? took : shortest;
  }
}

static void wait_for_lock(void *unused) {
  (void)unused;
  pthread_mutex_lock(&mutex);
  pthread_mutex_unlock(&mutex);
}

static void wait_for_pipe(void *unused) {
  (void)unused;
  EXPECT(nudge_read(pipe_ends[0], &(char){0}, 1, NUDGE_FOREVER) == 0);
}

static long cpu_ns(void) {
  struct timespec used = time_in(CLOCK_PROCESS_CPUTIME_ID, 0);
  return (used.tv_sec * SECOND) + used.tv_nsec;
}

/* The first tries may include the work of settling down. */
static void expect_idle(void) {
  for (int tries = 0;; tries++) {
    EXPECT(tries < 20);
    long cpu = cpu_ns();
    uint64_t sleeps = nudge_read_counters().sleeps;
    nudge_sleep(IDLE_NS);
    if (cpu_ns() - cpu < IDLE_NS / 50 &&
        nudge_read_counters().sleeps - sleeps <= 4 * (uint64_t)workers())
      return;
  }
}

static void first(void *unused) {
  sleep_briefly(unused);
  crowd(8, 0, sleep_briefly, NULL);

  pthread_mutex_lock(&mutex);
  nudge_task *waiters[] = {spawn(wait_for_lock, NULL), spawn(wait_for_pipe, NULL)};
  expect_idle();
  pthread_mutex_unlock(&mutex);
  close(pipe_ends[1]);
  join(waiters[0]);
  join(waiters[1]);
}

int main(void) {
  EXPECT(pipe(pipe_ends) == 0);
  EXPECT(nudge_run(&(nudge_config){.workers = workers()}, first, NULL) == 0);
}
