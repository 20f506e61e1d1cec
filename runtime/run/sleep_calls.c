/* libc's sleeps. A signal handler ends one, with SA_RESTART or without. */
#include "posix/limit.h"
#include "run/blocking.h"
#include "source/backend.h"

#include <threads.h>
#include <unistd.h>

/* Returns 0 or -EINTR. */
static int sleep_until(uint64_t deadline) {
  while (nudge_run_watch(NULL, 0, deadline, NULL) != -ETIMEDOUT)
    if (nudge_run_attend() != NUDGE_NO_HANDLER)
      return -EINTR;
  return 0;
}

/* Setting the wall clock moves the end of an absolute sleep on it, and only the kernel sees that.
 */
static int sleep_on(clockid_t clock, int flags, const struct timespec *time,
                    struct timespec *left) {
  if (!time || time->tv_sec < 0 || !nudge_limit_is_valid((struct nudge_limit){clock, time}))
    return NUDGE_AT_HOME;
  uint64_t ns = nudge_timespec_ns(time);
  if (flags & TIMER_ABSTIME)
    return clock == CLOCK_MONOTONIC ? sleep_until(ns) : NUDGE_AT_HOME;
  uint64_t deadline = nudge_deadline(ns);
  /* A loop of empty sleeps waits for another thread, which must get to run. */
  if (ns == 0)
    nudge_yield();
  int result = sleep_until(deadline);
  if (result && left)
    *left = nudge_timespec(nudge_run_time_left(deadline));
  return result;
}

NUDGE_RUN_ENTRY int clock_nanosleep(clockid_t clock, int flags, const struct timespec *time,
                                    struct timespec *left) {
  if (nudge_run_begins_call()) {
    int result = sleep_on(clock, flags, time, left);
    if (result != NUDGE_AT_HOME)
      return -result;
    nudge_run_go_home();
  }
  return NUDGE_REAL(clock_nanosleep)(clock, flags, time, left);
}

NUDGE_RUN_ENTRY int nanosleep(const struct timespec *time, struct timespec *left) {
  return (int)nudge_run_return(-clock_nanosleep(CLOCK_REALTIME, 0, time, left));
}

NUDGE_RUN_ENTRY int usleep(useconds_t microseconds) {
  struct timespec time = nudge_timespec(microseconds * UINT64_C(1000));
  return nanosleep(&time, NULL);
}

NUDGE_RUN_ENTRY unsigned sleep(unsigned seconds) {
  struct timespec time = {.tv_sec = seconds};
  return nanosleep(&time, &time) == 0 ? 0 : (unsigned)time.tv_sec;
}

NUDGE_RUN_ENTRY int thrd_sleep(const struct timespec *time, struct timespec *left) {
  int error = clock_nanosleep(CLOCK_REALTIME, 0, time, left);
  if (error == 0)
    return 0;
  return error == EINTR ? -1 : -2;
}
