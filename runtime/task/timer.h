/*
 * A worker's timers, in a pairing heap, which needs no memory of its own.
 *
 * Deadlines are on CLOCK_MONOTONIC. The cycle counter only says when that is worth reading, so a
 * timer is never early, whatever the two do to each other.
 */
#ifndef NUDGE_TASK_TIMER_H
#define NUDGE_TASK_TIMER_H

#include "interrupt/clock.h"
#include "task/spin.h"

struct nudge_timer {
  uint64_t deadline;
  void (*expire)(struct nudge_timer *timer); /* Called with the heap locked. */
  _Atomic(struct nudge_timers *) heap;
  struct nudge_timer *child;
  struct nudge_timer *sibling;
  struct nudge_timer **link; /* What points to it. Null once it has left the heap. */
};

struct nudge_timers {
  nudge_spin lock;
  struct nudge_timer *root;
  /* No timer is due before this deadline, or this tick. Cancels leave them early. */
  _Atomic uint64_t first_deadline;
  _Atomic uint64_t first_tick;
};

/* These three are for the worker that owns the heap. `now` is in ticks. */
void nudge_timers_init(struct nudge_timers *timers, uint64_t now);
void nudge_timer_start(struct nudge_timers *timers, struct nudge_timer *timer, uint64_t now);
void nudge_timers_expire(struct nudge_timers *timers, uint64_t now);

static inline bool nudge_timers_may_be_due(const struct nudge_timers *timers, uint64_t now) {
  return !nudge_is_before(now, nudge_peek(&timers->first_tick));
}

/* From any thread. Returns whether there were timers to move; if so, wake the owner of `to`. */
bool nudge_timers_move(struct nudge_timers *to, struct nudge_timers *from);

/* From any worker. Afterwards `expire` has either returned or will not be called. */
void nudge_timer_cancel(struct nudge_timer *timer);

#endif
