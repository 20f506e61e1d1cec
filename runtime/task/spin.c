#include "task/spin.h"

#include <time.h>

enum { BUSY_ROUNDS = 200, NAP_NS = 20000 };

/* A nap, unlike sched_yield(), lets a thread of lower priority run, and costs no time slice. */
void nudge_spin_pause(unsigned round) {
  static const struct timespec nap = {.tv_nsec = NAP_NS};
  if (round < BUSY_ROUNDS)
    nudge_arch_relax();
  else
    nudge_arch_syscall(SYS_nanosleep, (long)&nap, 0, 0, 0, 0, 0);
}

void nudge_spin_contend(nudge_spin *lock) {
  for (unsigned round = 0; nudge_peek(lock) || atomic_exchange(lock, 1); round++)
    nudge_spin_pause(round);
}
