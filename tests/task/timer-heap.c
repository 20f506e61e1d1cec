// The heap of timers against a plain array, over seeded starts, cancels and expiries.
//
// RUN: cd %root/runtime && %clang -O2 -D_GNU_SOURCE -I../include -I. -Iarch/$(uname -m) %s \
// RUN:   task/timer.c task/spin.c interrupt/clock.c -o %t && %t
// TIDY: -D_GNU_SOURCE -Iruntime -Iruntime/arch/x86_64

#include "Inputs/tasks.h"
#include "task/timer.h"

enum { TIMERS = 200, STEPS = 50000 };

static struct nudge_timer timers[TIMERS];
static bool running[TIMERS];
static uint64_t last_expired;

static void expire(struct nudge_timer *timer) {
  EXPECT(running[timer - timers] && timer->deadline >= last_expired);
  running[timer - timers] = false;
  last_expired = timer->deadline;
}

int main(void) {
  struct nudge_timers heap;
  nudge_timers_init(&heap, nudge_ticks());
  uint64_t future = nudge_deadline(HOUR);
  uint64_t random = 1;
  for (int step = 0; step < STEPS; step++) {
    uint64_t i = next_random(&random) % TIMERS;
    if (running[i]) {
      nudge_timer_cancel(&timers[i]);
    } else {
      timers[i].deadline = (next_random(&random) % 2 ? future : 0) + (next_random(&random) % 500);
      timers[i].expire = expire;
      nudge_timer_start(&heap, &timers[i], nudge_ticks());
    }
    running[i] = !running[i];
    if (next_random(&random) % 50)
      continue;

    last_expired = 0;
    nudge_timers_expire(&heap, nudge_ticks());
    uint64_t first = NUDGE_FOREVER;
    for (int j = 0; j < TIMERS; j++) {
      if (running[j] && timers[j].deadline < first)
        first = timers[j].deadline;
      if (!running[j] && timers[j].heap)
        nudge_timer_cancel(&timers[j]); /* Too late, and harmless. */
    }
    EXPECT(first >= future && heap.first_deadline == first);
  }
}
