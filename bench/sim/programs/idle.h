/* Free cycles, measured by how much other work gets done beside the handlers. */
#ifndef BENCH_SIM_IDLE_H
#define BENCH_SIM_IDLE_H

#include "common.h"

enum { CHUNK_TURNS = 1000 };

/* Fetch limits it, at a turn a cycle. Unlike count_down(), it can be probed. */
__attribute__((noinline)) static void other_work(void) {
  long turns = CHUNK_TURNS;
  OPAQUE(turns);
#pragma clang loop unroll(disable)
  for (long left = turns; left != 0; left--)
    __asm__ volatile("");
}

/* Call it before any interrupt is on. */
static inline double time_other_work(void) {
  enum { CHUNKS = 20 };
  other_work();
  uint64_t start = xui_now();
  for (int i = 0; i < CHUNKS; i++)
    other_work();
  return (double)(xui_now() - start) / CHUNKS;
}

/* Works until *done reaches the goal, and returns the share of the cycles that it got. */
static inline double work_until(const volatile uint64_t *done, uint64_t goal, double chunk_cycles) {
  uint64_t start = xui_now();
  long chunks = 0;
  for (; *done < goal; chunks++)
    other_work();
  return (double)chunks * chunk_cycles / (double)(xui_now() - start);
}

#endif
