/* Suspending a task on its worker's poller. */
#ifndef NUDGE_TASK_WATCH_H
#define NUDGE_TASK_WATCH_H

#include "source/poller.h"
#include "task/park.h"

struct nudge_task_watch {
  struct nudge_watch watch; /* The caller fills what it asks of the kernel. */
  nudge_task *task;
  int result;
  _Atomic bool ended;
};

/*
 * Starts the watch, and waits for its result. It is given up, with -ETIMEDOUT,
 * at the deadline, or when `*stop` is set and the task unparked. `stop` may be null. Keeps errno.
 */
int nudge_task_watch(struct nudge_task_watch *watch, uint64_t deadline, const _Atomic bool *stop);

/*
 * Its parts, for a task that parks by itself. Starting returns 0, or -errno and then there is
 * nothing to end. Ending gives the watch up if need be, and returns its result.
 */
int nudge_task_watch_start(struct nudge_task_watch *watch);
int nudge_task_watch_end(struct nudge_task_watch *watch);

static inline bool nudge_task_watch_has_ended(const struct nudge_task_watch *watch) {
  return atomic_load_explicit(&watch->ended, memory_order_acquire);
}

/* The value of nudge_park_for_input. */
int nudge_task_await_input(int fd, uint64_t timeout_ns);

#endif
