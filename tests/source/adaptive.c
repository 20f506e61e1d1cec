// The adaptive check serves every event, and keeps to its overhead. Load only makes checks rarer.
// RUN: nudge-cc -O2 %s -o %t && %t && env NUDGE_BACKEND=epoll %t

#include "Inputs/sources.h"

#include <math.h>

enum { LEAST_CHECK_NS = 70, CREDIT_NS = 10 * MS };

static volatile uint32_t head, tail;
static counter checks;

static void take_all(void *arg) {
  (void)arg;
  tail = head;
}

static void fix_interval(void *arg) {
  EXPECT(nudge_check_every(1000) == 0);
  take_all(arg);
}

/* A ring that is never drained has its handler called at every check. */
static void keeps_to(double overhead) {
  head = tail + 1;
  EXPECT(nudge_check_adaptively(overhead, 100, 1000) == 0);
  uint64_t begun = now_ns();
  checks.calls = 0;
  int id = nudge_on_ring(&head, &tail, 0, count, &checks);
  spin_until(&checks, 1000);
  EXPECT(nudge_cancel(id) == 0);
  /* A check may come a sixth of its period early. */
  EXPECT(checks.calls * LEAST_CHECK_NS < 1.25 * overhead * (double)(now_ns() - begun + CREDIT_NS));
}

/* The least of several delays, after silences of 2 ms. */
static uint64_t delay_after_silence(void) {
  uint64_t least = UINT64_MAX;
  for (int i = 0; i < 20; i++) {
    for (uint64_t begun = now_ns(); now_ns() - begun < 2 * MS;)
      ;
    uint64_t sent = now_ns();
    head = head + 1;
    while (tail != head)
      ;
    uint64_t delay = now_ns() - sent;
    least = delay < least ? delay : least;
  }
  return least;
}

int main(void) {
  EXPECT(nudge_check_adaptively(0, 1000, 2000) == -EINVAL);
  EXPECT(nudge_check_adaptively(NAN, 1000, 2000) == -EINVAL);
  EXPECT(nudge_check_adaptively(1.5, 1000, 2000) == -EINVAL);
  EXPECT(nudge_check_adaptively(0.1, 0, 2000) == -EINVAL);
  EXPECT(nudge_check_adaptively(0.1, 2000, 1000) == -EINVAL);
  EXPECT(nudge_check_adaptively(0.1, 1000, NUDGE_FOREVER) == -EINVAL);
  keeps_to(0.001);
  keeps_to(0.01);

  /* The interval stays far below a longest of an hour. */
  EXPECT(nudge_check_adaptively(0.05, 1000, 3600000 * MS) == 0);
  int id = nudge_on_ring(&head, &tail, 0, take_all, NULL);
  EXPECT(delay_after_silence() < 100 * MS);
  head = head + 1;
  while (tail != head)
    EXPECT(nudge_wait(NUDGE_FOREVER) == 0);
  EXPECT(nudge_cancel(id) == 0);

  EXPECT(nudge_on_ring(&head, &tail, 0, fix_interval, NULL) > 0);
  EXPECT(delay_after_silence() < 100 * MS);
  return 0;
}
