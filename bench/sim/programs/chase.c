/*
 * The worst case for tracking: chase LOADS stack|other. A chain of loads that all miss the caches
 * ends in the stack pointer, or in another register. The simulator supplies the interrupts.
 */
#include "common.h"

enum { TOTAL_LOADS = 8000, STRIDE = 4096 + 64, FILLER_TURNS = 250 };

/* Never written, so each load gives zero and none is in a cache. */
static char cold[(size_t)TOTAL_LOADS * STRIDE];

#define CHAIN(at, loads, end)                                                                      \
  __asm__ volatile("1: mov (%0), %%rax; lea %c2(%0, %%rax), %0; dec %1; jnz 1b; add %%rax, " end   \
                   : "+r"(at), "+r"(loads)                                                         \
                   : "i"(STRIDE)                                                                   \
                   : "rax", "rdx", "cc")

int main(int argc, char **argv) {
  (void)argc;
  uint64_t length = number(argv[1]);
  int feeds_stack = is(argv[2], "stack");
  char *at = cold;
  uint64_t state = 1;
  xui_measure_begin();
  for (uint64_t chain = 0; chain < TOTAL_LOADS / length; chain++) {
    uint64_t loads = length;
    if (feeds_stack) // NOLINT(bugprone-branch-clone): it does not compare assembly.
      CHAIN(at, loads, "%%rsp");
    else
      CHAIN(at, loads, "%%rdx");
    /* More than the window holds, so that chains do not overlap, and in step with no timer. */
    count_down(FILLER_TURNS + next_random(&state) % 512);
  }
  xui_measure_end();
}
