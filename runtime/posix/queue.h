/*
 * The POSIX layer's part of the scheduler's table of waiters.
 *
 * A wake comes after the release, when the lock may have been freed and its memory used again. The
 * locks of <nudge/sync.h> would take that for a hand-over, so the queues here are at odd addresses.
 */
#ifndef NUDGE_POSIX_QUEUE_H
#define NUDGE_POSIX_QUEUE_H

#include "task/park.h"
#include "task/wait.h"

#include <errno.h>

static inline const void *nudge_posix_key(const volatile void *object) {
  return (const char *)object + 1;
}

/* Either the caller's next loads see a release, or the wake that follows it finds the caller. */
static inline void nudge_posix_enqueue(struct nudge_waiter *waiter, const volatile void *object) {
  nudge_wait_enqueue(waiter, nudge_posix_key(object));
  atomic_thread_fence(memory_order_seq_cst);
}

/* Leaves the queue without waiting. Returns true if the waiter had been woken. */
static inline bool nudge_posix_dequeue(struct nudge_waiter *waiter) {
  return nudge_wait_sleep(waiter, 0) == 0;
}

static inline int nudge_posix_wake(const volatile void *object, int count) {
  return nudge_wait_wake(nudge_posix_key(object), count);
}

/* If `word` holds `value`, waits for a wake. Returns 0, -EAGAIN or -ETIMEDOUT. */
static inline int nudge_posix_wait(const _Atomic uint32_t *word, uint32_t value,
                                   uint64_t deadline) {
  struct nudge_waiter waiter;
  nudge_posix_enqueue(&waiter, word);
  if (atomic_load(word) == value)
    return nudge_wait_sleep(&waiter, deadline);
  return nudge_posix_dequeue(&waiter) ? 0 : -EAGAIN;
}

/* The runtime may call an allocator that takes locks, and must then stay on its worker. */
static inline bool nudge_posix_may_park(void) {
  return nudge_self.abi.held < NUDGE_HELD_RUNTIME && nudge_in_task();
}

#endif
