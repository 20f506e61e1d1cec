/*
 * Work for programs whose gaps have a known cause. They run for a CPU time, not a wall time, so a
 * busy machine leaves them as many samples.
 */
#ifndef NUDGE_TESTS_PROFILE_WORK_H
#define NUDGE_TESTS_PROFILE_WORK_H

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static volatile uint64_t sink;

static inline double cpu_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec + ((double)now.tv_nsec / 1e9);
}

/* A few nanoseconds a step. */
__attribute__((always_inline)) static inline void compute(int steps) {
  for (int i = 0; i < steps; i++)
    sink = sink * 3 / 7 + 1;
}

/* strlen reads tens of kilobytes in a microsecond. */
static inline char *make_text(size_t kilobytes) {
  char *text = (char *)calloc(kilobytes + 1, 1024);
  if (!text)
    abort();
  return (char *)memset(text, 'x', kilobytes * 1024);
}

#endif
