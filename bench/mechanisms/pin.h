/* A program is started on the timer thread's core, and its task moves the worker to another. */
#ifndef BENCH_PIN_H
#define BENCH_PIN_H

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

/* NOLINTBEGIN(modernize-use-nullptr): C reads this file too. */
static inline void pin_worker(void) {
  const char *core = getenv("BENCH_CORE");
  if (!core)
    return;
  cpu_set_t set;
  CPU_ZERO(&set);
  /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): the macro checks its index. */
  CPU_SET(strtoul(core, NULL, 10), &set);
  if (sched_setaffinity(0, sizeof set, &set) != 0) {
    perror("BENCH_CORE");
    _Exit(1);
  }
}
/* NOLINTEND(modernize-use-nullptr) */

#endif
