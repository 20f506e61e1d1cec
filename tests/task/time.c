// Sleeps and timeouts are never early, and can be cancelled from anywhere.
//
// RUN: nudge-cc -O2 %s -o %t && %t && env NUDGE_STRESS=1 %t
// RUN: %if cross %{ %cross-cc -O2 %s -o %t && %cross-run %t %}

#include "Inputs/tasks.h"
#include <signal.h>
#include <sys/time.h>

static void expect_not_early(void *arg) {
  uint64_t random = 1 + (uintptr_t)arg;
  for (int i = 0; i < 20; i++) {
    uint64_t ns = next_random(&random) % (i % 2 ? 300 * US : 3 * US);
    uint64_t from = nudge_now();
    errno = i;
    nudge_sleep(ns);
    EXPECT(errno == i && nudge_now() - from >= ns);
  }
  nudge_sleep(0);
  nudge_sleep_until(0);
  nudge_sleep_until(1);
}

static bool stop;

static void sleep_idle_and_busy(void *arg) {
  (void)arg;
  run_all(expect_not_early, 8);
  stop = false;
  nudge_task *spinner = spawn(spin_until, &stop);
  run_all(expect_not_early, 8);
  set_flag(&stop);
  join(spinner);
}

enum { SLEEPERS = 200 };

static nudge_semaphore alarms[SLEEPERS];
static uint64_t start_time;

/* Every third has a deadline that it must not reach. Others may be woken just as they time out. */
static void wait_for_alarm(void *arg) {
  uintptr_t number = (uintptr_t)arg;
  uint64_t deadline = start_time + (number % 3 ? number * 7919 % MS : HOUR);
  if (nudge_semaphore_wait_until(&alarms[number], deadline) != 0)
    EXPECT(number % 3 && nudge_now() >= deadline);
}

static void ring_alarms(void *arg) {
  (void)arg;
  for (int i = 0; i < SLEEPERS; i++) {
    nudge_semaphore_post(&alarms[i], 1);
    nudge_sleep(5 * US);
  }
}

static void cancel_timers(void *arg) {
  memset(alarms, 0, sizeof alarms);
  start_time = nudge_now();
  detach(ring_alarms, arg);
  run_all(wait_for_alarm, SLEEPERS);
}

static volatile sig_atomic_t signals;

static void on_signal(int number) {
  (void)number;
  signals = signals + 1;
}

static void sleep_through_signals(void *arg) {
  for (sig_atomic_t from = signals; signals - from < 5;)
    expect_not_early(arg);
}

static void sleep_long(void *arg) {
  (void)arg;
  nudge_sleep(100 * MS);
}

int main(void) {
  EXPECT(nudge_deadline(UINT64_MAX) == NUDGE_FOREVER);
  expect_not_early(NULL);
  run_everywhere(sleep_idle_and_busy);
  run_everywhere(cancel_timers);

  /* An idle worker sleeps until its timer, and does not wake to poll. */
  run_with((nudge_config){.workers = 2}, sleep_long);
  EXPECT(nudge_read_counters().sleeps < 20);

  EXPECT(sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_signal}, NULL) == 0);
  EXPECT(setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL) == 0);
  sleep_through_signals(NULL);
  run_with((nudge_config){.workers = 1}, sleep_through_signals);
}
