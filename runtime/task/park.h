/*
 * Waiting, for the layers that are built on tasks.
 *
 * Deadlines are those of <nudge/task.h>. Every function keeps errno. A wait that would block in a
 * handler stops the program with a message. None may be called from a signal handler.
 */
#ifndef NUDGE_TASK_PARK_H
#define NUDGE_TASK_PARK_H

#include "interrupt/thread.h"

#include <nudge/task.h>

/* Set before the first task of the process runs, and never cleared. */
extern bool nudge_has_had_tasks;

/* Whether the caller is a task, or a handler that interrupted one. */
static inline bool nudge_in_task(void) {
  return nudge_self.worker && nudge_current();
}

static inline bool nudge_may_park(void) {
  return nudge_in_task() && !nudge_is_suspended();
}

/* The poller of the worker that runs the caller, or null. It may differ after any wait or probe. */
struct nudge_poller *nudge_worker_poller(void);

/*
 * Suspends the calling task until it has a permit, and takes that. Returns 0 or -ETIMEDOUT. A
 * permit may be left over from an earlier wait, so check the condition in a loop.
 */
int nudge_park(uint64_t deadline);

/*
 * Gives a task its permit, from any task, handler or thread. A task's memory is never unmapped, so
 * this is harmless after the task has ended.
 */
void nudge_unpark(nudge_task *task);

/*
 * If `word` holds `expected`, waits for a wake on its address. Returns 0 only after such a wake;
 * otherwise -EAGAIN or -ETIMEDOUT. Plain threads may wait too. The kernel's futexes are separate.
 */
int nudge_futex_wait(const _Atomic uint32_t *word, uint32_t expected, uint64_t deadline);

/* Wakes up to `count` waiters, oldest first, and returns how many. It does not touch `word`. */
int nudge_futex_wake(const _Atomic uint32_t *word, int count);

#endif
