/* For the examples that measure what a service costs: a computation, and a core for each side. */
#ifndef NUDGE_EXAMPLES_VICTIM_H
#define NUDGE_EXAMPLES_VICTIM_H

#include <err.h>
#include <errno.h>
#include <nudge/nudge.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#define US UINT64_C(1000)
#define MS UINT64_C(1000000)

/* Stops with a message if the result is -errno. */
static inline int check(int result, const char *what) {
  if (result < 0)
    errx(1, "%s: %s", what, strerror(-result));
  return result;
}

static inline double number(const char *text, double least, double most, const char *name) {
  char *end;
  double value = strtod(text, &end);
  if (end == text || *end || !(value >= least && value <= most))
    errx(2, "%s must be a number from %g to %g, not '%s'", name, least, most, text);
  return value;
}

struct cores {
  int own, other;
};

/* `own` is the last allowed core, unless one is given. With only one core, both sides share it. */
static inline struct cores choose_cores(int own) {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
    err(1, "sched_getaffinity");
  for (int core = CPU_SETSIZE - 1; own < 0 && core >= 0; core--)
    own = CPU_ISSET(core, &allowed) ? core : own;
  for (int core = 0; core < CPU_SETSIZE; core++)
    if (core != own && CPU_ISSET(core, &allowed))
      return (struct cores){own, core};
  return (struct cores){own, own};
}

static inline void move_to(int core) {
  cpu_set_t set;
  CPU_ZERO(&set);
  CPU_SET(core, &set);
  if (sched_setaffinity(0, sizeof set, &set) != 0)
    err(1, "cannot run on core %d", core);
}

/* About 10 us of updates at random places in 256 KB, so that it notices a loss of cache. */
__attribute__((noinline, unused)) static void compute(void) {
  enum { WORDS = 1 << 15, STEPS = 4096 };
  static uint64_t table[WORDS], state = 1;
  uint64_t x = state;
  for (int i = 0; i < STEPS; i++) {
    x = (x * 6364136223846793005) + 1442695040888963407;
    x ^= x >> 29;
    table[x >> 49] += x;
  }
  state = x ^ (table[x % WORDS] & 2);
}

/* Computes for at least a time, and returns the calls of compute() a second. */
static inline double compute_for(uint64_t ns) {
  uint64_t begun = nudge_now();
  uint64_t took = 0;
  uint64_t calls = 0;
  for (; took < ns; took = nudge_now() - begun, calls++)
    compute();
  return (double)calls * 1e9 / (double)took;
}

static inline int compare_doubles(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Sorts the values. */
static inline double quantile(double *values, size_t count, double share) {
  qsort(values, count, sizeof *values, compare_doubles);
  return values[(size_t)(share * (double)count)];
}

#endif
