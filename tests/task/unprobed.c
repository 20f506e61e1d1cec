// Code without probes is never preempted, but its switches still bring timers round.
//
// UNSUPPORTED: flags, signals, user-interrupts
// RUN: %clang -O2 -I%build/include %s -L%build/lib -lnudge -Wl,-rpath,%build/lib -o %t && %t

#include "Inputs/tasks.h"

static bool stop;

static void yield_until_stop(void *arg) {
  (void)arg;
  while (!is_set(&stop))
    nudge_yield();
}

static void sleep_among_yields(void *arg) {
  for (int i = 0; i < 3; i++)
    detach(yield_until_stop, arg);
  for (int i = 0; i < 10; i++)
    nudge_sleep(100 * US);
  set_flag(&stop);
}

int main(void) {
  run_with((nudge_config){.workers = 1}, sleep_among_yields);
  EXPECT(nudge_read_counters().preemptions == 0 && nudge_read_counters().sleeps <= 1);
}
