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
  uint64_t start = 0;
#pragma clang loop unroll(disable)
  for (int i = -CHUNKS; i < CHUNKS; i++) {
    if (i == 0)
      start = xui_now();
    other_work();
  }
  return (double)(xui_now() - start) / CHUNKS;
}

/* Works until *done reaches the goal, and returns its share of the cycles since `start`. */
static inline double work_until(const volatile uint64_t *done, uint64_t goal, uint64_t start,
                                double chunk_cycles) {
  long chunks = 0;
  for (; *done < goal; chunks++)
    other_work();
  return (double)chunks * chunk_cycles / (double)(xui_now() - start);
}

#endif
