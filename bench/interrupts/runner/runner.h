/* The parts of the runner. Each is compiled apart, so that none is inlined into another. */
#ifndef BENCH_RUNNER_H
#define BENCH_RUNNER_H

#include <stddef.h>
#include <stdint.h>
#include <time.h>

enum { MAX_STAMPS = 1 << 20 };

struct ticks {
  volatile size_t count;
  /* Room for MAX_STAMPS times. */
  volatile uint64_t *stamps;
};

uint64_t clock_ns(clockid_t clock);

/* Handlers, whose argument is a struct ticks. */
void count_tick(void *arg);
void record_tick(void *arg);

/* The source of interrupts: nudge, or a timer signal. */
void ticker_start(uint64_t period_ns, void (*handler)(void *), void *arg);
void ticker_stop(void);

#endif
