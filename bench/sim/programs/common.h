/* What the simulated programs share. Each prints lines of JSON. */
#ifndef BENCH_SIM_COMMON_H
#define BENCH_SIM_COMMON_H

#include <nudge/interrupt.h>
#include <nudge/xui.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CYCLES_PER_US = 2000 };

/* Hides a value from the optimizer. */
#define OPAQUE(value) __asm__ volatile("" : "+r"(value) : : "memory")

static inline int is(const char *argument, const char *word) {
  return strcmp(argument, word) == 0;
}

static inline uint64_t number(const char *argument) {
  return strtoull(argument, NULL, 10);
}

static inline long must(long result) {
  if (result < 0) {
    fprintf(stderr, "a call failed: %s\n", strerror((int)-result));
    exit(1);
  }
  return result;
}

static inline uint64_t next_random(uint64_t *state) {
  *state = *state * 6364136223846793005 + 1442695040888963407;
  return *state >> 32;
}

/* Takes a cycle a turn, and only fetch limits it. So it hides nothing of an interrupt's cost. */
static inline void count_down(uint64_t turns) {
  __asm__ volatile("1: dec %0; jnz 1b" : "+r"(turns) : : "cc");
}

#endif
