/* The time limits of POSIX calls. */
#ifndef NUDGE_POSIX_LIMIT_H
#define NUDGE_POSIX_LIMIT_H

#include <nudge/task.h>
#include <time.h>

struct nudge_limit {
  clockid_t clock;
  const struct timespec *time; /* Absolute. Null for no limit. */
};

#define NUDGE_NO_LIMIT ((struct nudge_limit){CLOCK_REALTIME, NULL})

enum { NUDGE_NS_PER_SECOND = 1000000000 };

static inline bool nudge_limit_has_clock(struct nudge_limit limit) {
  return limit.clock == CLOCK_REALTIME || limit.clock == CLOCK_MONOTONIC;
}

static inline bool nudge_limit_is_valid(struct nudge_limit limit) {
  return !limit.time || (nudge_limit_has_clock(limit) && limit.time->tv_nsec >= 0 &&
                         limit.time->tv_nsec < NUDGE_NS_PER_SECOND);
}

/* A time before zero gives 0, and one that does not fit gives NUDGE_FOREVER. */
static inline uint64_t nudge_timespec_ns(const struct timespec *time) {
  if (time->tv_sec < 0)
    return 0;
  if ((uint64_t)time->tv_sec >= NUDGE_FOREVER / NUDGE_NS_PER_SECOND)
    return NUDGE_FOREVER;
  return ((uint64_t)time->tv_sec * NUDGE_NS_PER_SECOND) + (uint64_t)time->tv_nsec;
}

/*
 * The scheduler's deadline for a valid limit, or 0 if the limit has passed. The wall clock may be
 * set back meanwhile, so ask again before reporting a timeout.
 */
static inline uint64_t nudge_limit_deadline(struct nudge_limit limit) {
  if (!limit.time)
    return NUDGE_FOREVER;
  struct timespec clock;
  clock_gettime(limit.clock, &clock);
  uint64_t now = nudge_timespec_ns(&clock);
  uint64_t end = nudge_timespec_ns(limit.time);
  if (end <= now)
    return 0;
  return limit.clock == CLOCK_MONOTONIC ? end : nudge_deadline(end - now);
}

#endif
