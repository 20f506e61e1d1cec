/*
 * Turns time into budget.
 *
 * Each clock read is a sample of how much work the thread does in a tick. Where that rate is
 * steady, one grant reaches the deadline, and an interval costs one read. Where it is not, grants
 * that overshoot lower `trust`, and the interval is walked in several steps. Trust settles where
 * about one interval in 250 is late, so a program pays only for the reads that it needs.
 */
#ifndef NUDGE_INTERRUPT_PACE_H
#define NUDGE_INTERRUPT_PACE_H

#include "abi.h"
#include "interrupt/clock.h"

enum {
  NUDGE_PACE_BITS = 16, /* Fraction bits of `rate` and `trust`. */
  NUDGE_PACE_ONE = 1 << NUDGE_PACE_BITS,
  /* Lateness that even this little trust would not prevent is a stall, and teaches nothing. */
  NUDGE_PACE_LEAST_TRUST = NUDGE_PACE_ONE / 8,
};

struct nudge_pace {
  uint64_t ticks; /* Where the current sample began. */
  uint64_t work;
  uint64_t late_at; /* The current grant has overshot if it lasts until then. */
  uint64_t rate;    /* Work a tick. */
  uint64_t trust;
  int64_t shortest; /* Bounds on the time that a grant aims for, in ticks. */
  int64_t longest;
};

static inline struct nudge_pace nudge_pace_make(void) {
  return (struct nudge_pace){.rate = NUDGE_PACE_ONE / 2,
                             .trust = NUDGE_PACE_ONE / 2,
                             .shortest = (int64_t)nudge_ns_to_ticks(100),
                             .longest = (int64_t)nudge_ns_to_ticks(10000)};
}

/* Starts a new sample, and drops the time since the last one began. */
static inline void nudge_pace_restart(struct nudge_pace *pace, uint64_t now, uint64_t work) {
  pace->ticks = now;
  pace->work = work;
}

/* Learns from a clock read. Returns whether the last grant overshot. */
static inline bool nudge_pace_observe(struct nudge_pace *pace, uint64_t now, uint64_t work) {
  int64_t elapsed = nudge_until(now, pace->ticks);
  uint64_t done = work - pace->work;
  if (elapsed < 2 * pace->shortest)
    return false;
  nudge_pace_restart(pace, now, work);
  /* The charge for a call that may sleep says nothing of time. */
  if (done >= UINT64_C(2) * NUDGE_MAX_GRANT)
    return false;

  uint64_t rate = pace->rate;
  uint64_t seen = (done << NUDGE_PACE_BITS) / (uint64_t)elapsed + 1;
  bool late = nudge_is_before(pace->late_at, now);
  if (late && seen * NUDGE_PACE_ONE > rate * NUDGE_PACE_LEAST_TRUST &&
      pace->trust > NUDGE_PACE_LEAST_TRUST)
    pace->trust -= pace->trust / 8;

  if (seen < rate / 2)
    pace->rate = seen > rate / 8 ? seen : rate / 8 + 1;
  else
    pace->rate = (3 * rate + (seen < 4 * rate ? seen : 4 * rate) + 3) / 4;
  return late;
}

/* Counts an interval toward trust. */
static inline void nudge_pace_reward(struct nudge_pace *pace) {
  if (pace->trust < NUDGE_PACE_ONE)
    pace->trust += pace->trust / 2048;
}

/* The budget for reaching `deadline`, at the least risk of passing it by more than `grace`. */
static inline int64_t nudge_pace_budget(struct nudge_pace *pace, uint64_t now, uint64_t deadline,
                                        int64_t grace) {
  pace->late_at = deadline + (uint64_t)grace;
  int64_t step = nudge_until(deadline, now);
  if (step > pace->longest)
    step = pace->longest;
  else if (step < pace->shortest)
    step = pace->shortest;
  int64_t safe = (step + grace) * (int64_t)pace->trust >> NUDGE_PACE_BITS;
  if (step > safe)
    step = safe;
  int64_t units = step * (int64_t)pace->rate >> NUDGE_PACE_BITS;
  return units < NUDGE_MAX_GRANT ? units : NUDGE_MAX_GRANT;
}

#endif
