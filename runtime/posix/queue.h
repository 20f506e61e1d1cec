/* The POSIX layer's use of the scheduler's table of waiters. */
#ifndef NUDGE_POSIX_QUEUE_H
#define NUDGE_POSIX_QUEUE_H

#include "task/park.h"
#include "task/wait.h"

/* Either the caller's next loads see a release, or the wake that follows it finds the caller. */
static inline void nudge_posix_enqueue(struct nudge_waiter *waiter, const volatile void *object) {
  nudge_wait_enqueue(waiter, (const void *)object);
  atomic_thread_fence(memory_order_seq_cst);
}

/* Leaves the queue without waiting. Returns true if the waiter had been woken. */
static inline bool nudge_posix_dequeue(struct nudge_waiter *waiter) {
  return nudge_wait_sleep(waiter, 0) == 0;
}

static inline int nudge_posix_wake(const volatile void *object, int count) {
  return nudge_wait_wake((const void *)object, count);
}

/* The runtime may call an allocator that takes locks, and must then stay on its worker. */
static inline bool nudge_posix_may_park(void) {
  return nudge_self.abi.held < NUDGE_HELD_RUNTIME && nudge_in_task();
}

#endif
