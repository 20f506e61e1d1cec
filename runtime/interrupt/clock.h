/* Time, in ticks of the processor's counter. Ticks wrap, so compare them only by difference. */
#ifndef NUDGE_INTERRUPT_CLOCK_H
#define NUDGE_INTERRUPT_CLOCK_H

#include "arch.h"

#include <stdbool.h>
#include <stdint.h>

static inline uint64_t nudge_ticks(void) {
  return nudge_arch_ticks();
}

/* For ticks, and for the logical clock alike. */
static inline int64_t nudge_until(uint64_t deadline, uint64_t now) {
  return (int64_t)(deadline - now);
}

static inline bool nudge_is_before(uint64_t a, uint64_t b) {
  return nudge_until(a, b) < 0;
}

/*
 * The first conversion in a process may take 200 us to measure the counter. The rate errs high, by
 * under 0.1%, so that a delay in ticks is never shorter than the one in nanoseconds.
 */
uint64_t nudge_ns_to_ticks(uint64_t ns);
uint64_t nudge_ticks_to_ns(uint64_t ticks);

/* How far behind a reading may be: some counters move by several ticks at a time. */
uint64_t nudge_tick_step(void);

#endif
