/* The slow path of a probe. */
#ifndef NUDGE_INTERRUPT_POLL_H
#define NUDGE_INTERRUPT_POLL_H

#include <stdbool.h>
#include <stdint.h>

/*
 * Returns true if nudge_deliver() must follow. Otherwise it has granted a new budget. It touches
 * no register but the integer ones, and calls nothing.
 */
bool nudge_poll(void);

/* Runs what is due, and grants a new budget. Keeps errno and the floating-point environment. */
void nudge_deliver(void);

/* Cleans up after a delivery that a signal's handler has jumped out of, at any instruction. */
void nudge_abandon_delivery(void);

/* The slow path, for callers in C. */
static inline void nudge_deliver_due(void) {
  if (nudge_poll())
    nudge_deliver();
}

/*
 * Fits the budget to the deadlines. `now` must not be older than the thread's last clock read, and
 * the thread must have a schedule.
 */
void nudge_regrant(uint64_t now);

#endif
