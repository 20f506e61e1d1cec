// Interrupts that land while an exception is on its way do it no harm.
//
// REQUIRES: x86_64
// RUN: %unprobed --driver-mode=g++ %s -o %t && env NUDGE_MECHANISM=signals %t
// RUN: env NUDGE_MECHANISM=signals %t jit

#include "../posix/Inputs/tasks.h"

extern "C" void registerFrame(const void *table) __asm__("__register_frame");

namespace {

/// Once a compiler has registered code at run time, libgcc takes a lock for each frame.
void registerTables() {
  // One CIE that describes no code, and the end of the table.
  static const uint32_t table[] = {12, 0, 0x78010001, 16, 0};
  for (int count = 0; count < 200; count++)
    registerFrame(table);
}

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

int main(int argc, char **) {
  if (argc > 1)
    registerTables();
  nudge_config config{};
  config.workers = 1;
  config.quantum_ns = NUDGE_MIN_PERIOD_NS;
  config.no_skipping = config.no_takeover = true;
  EXPECT(nudge_run(&config, first, nullptr) == 0);
}
