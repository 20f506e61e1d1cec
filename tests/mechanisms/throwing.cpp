// Interrupts that land while an exception is on its way do it no harm.
//
// REQUIRES: x86_64
// RUN: %unprobed --driver-mode=g++ %s -o %t && env NUDGE_MECHANISM=signals %t

#include "../posix/Inputs/tasks.h"

namespace {

NOINLINE void throwNumber(int number) {
  work(2000);
  throw number;
}

void throwUntilPreempted(void *) {
  for (int number = 0; number < 5000 || nudge_read_counters().preemptions < 20; number++)
    try {
      throwNumber(number);
    } catch (int caught) {
      EXPECT(caught == number);
    }
}

void first(void *) {
  crowd(4, 0, throwUntilPreempted, nullptr);
}

} // namespace

int main() {
  nudge_config config{};
  config.workers = 1;
  config.quantum_ns = NUDGE_MIN_PERIOD_NS;
  config.no_skipping = config.no_takeover = true;
  EXPECT(nudge_run(&config, first, nullptr) == 0);
}
