// A timer thread that shares its worker's core is late with every tick. Tasks are still preempted,
// and one that has lost its seat gets another.
//
// RUN: nudge-cc -O2 -D_GNU_SOURCE -fnudge-mode=flag %s -o %t && env NUDGE_MECHANISM=flags %t
// RUN: %if x86_64 %{ %unprobed %s -o %t && env NUDGE_MECHANISM=signals %t %}
// TIDY: -D_GNU_SOURCE

#include "../task/Inputs/tasks.h"
#include <sched.h>

static void first(void *arg) {
  (void)arg;
  while (!nudge_read_counters().takeovers)
    EXPECT(usleep(20000) == 0);
  bool stop = false;
  nudge_task *rival = spawn(spin_until, &stop);
  while (nudge_read_counters().preemptions < 10)
    work(1000);
  set_flag(&stop);
  join(rival);
}

int main(void) {
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  EXPECT(sched_setaffinity(0, sizeof one, &one) == 0);
  run_with((nudge_config){.quantum_ns = 200 * US}, first);
}
