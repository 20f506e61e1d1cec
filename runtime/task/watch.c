#include "task/watch.h"

#include "task/alert.h"

#include <errno.h>

/* The release is the last touch: the watch is on the stack of a task that may be running. */
static void wake_task(struct nudge_watch *base, int result) {
  struct nudge_task_watch *watch = (struct nudge_task_watch *)base;
  nudge_task *task = watch->task;
  watch->result = result;
  atomic_store_explicit(&watch->ended, true, memory_order_release);
  nudge_unpark(task);
}

int nudge_task_watch_start(struct nudge_task_watch *watch) {
  watch->watch.done = wake_task;
  watch->task = nudge_current();
  int saved_errno = errno;
  int error = nudge_poller_watch(nudge_worker_poller(), &watch->watch);
  errno = saved_errno;
  return error;
}

/* The task may resume on any worker, but the watch stays with the poller that it started on. */
int nudge_task_watch_end(struct nudge_task_watch *watch) {
  if (nudge_task_watch_has_ended(watch))
    return watch->result;
  nudge_watch_cancel(&watch->watch);
  while (!nudge_task_watch_has_ended(watch))
    nudge_park(NUDGE_FOREVER);
  return watch->result == -ECANCELED ? -ETIMEDOUT : watch->result;
}

int nudge_task_watch(struct nudge_task_watch *watch, uint64_t deadline, const _Atomic bool *stop) {
  int error = nudge_task_watch_start(watch);
  if (error)
    return error;
  while (!nudge_task_watch_has_ended(watch) && !(stop && *stop)) {
    if (nudge_is_guest() && *nudge_alerted())
      nudge_heed();
    else if (nudge_park(deadline) != 0)
      break;
  }
  return nudge_task_watch_end(watch);
}

/* The caller holds interrupts off, so a guest's handlers run once it has returned. */
int nudge_task_await_input(int fd, uint64_t timeout_ns) {
  struct nudge_task_watch watch = {.watch = {.fd = fd, .events = POLLIN}};
  int result = nudge_task_watch(&watch, nudge_deadline(timeout_ns), nudge_alerted());
  if (result == -ETIMEDOUT && *nudge_alerted())
    return -EINTR;
  return result > 0 || result == -ETIMEDOUT ? 0 : result;
}
