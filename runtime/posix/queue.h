/* The POSIX layer's use of the scheduler's table of waiters. */
#ifndef NUDGE_POSIX_QUEUE_H
#define NUDGE_POSIX_QUEUE_H

#include "task/alert.h"

/* Either the caller's next loads see a release, or the wake that follows it finds the caller. */
static inline void nudge_posix_enqueue(struct nudge_waiter *waiter, const volatile void *object) {
  nudge_wait_enqueue(waiter, (const void *)object);
  atomic_thread_fence(memory_order_seq_cst);
}

/* Leaves the queue without waiting. Returns true if the waiter had been woken. */
static inline bool nudge_posix_dequeue(struct nudge_waiter *waiter) {
  return nudge_wait_sleep(waiter, 0) == 0;
}

/*
 * For use after a call of glibc's, and without a fence, which would cost half as much as the lock.
 * glibc releases with an atomic exchange or compare-and-swap, and neither x86-64 nor aarch64 lets a
 * sequentially consistent load pass one. A condition's waiter is ordered by the mutex, and waiters
 * for a spinlock poll.
 */
static inline int nudge_posix_wake(const volatile void *object, int count) {
  const void *address = (const void *)object;
  return nudge_wait_may_have_waiters(address) ? nudge_wait_wake(address, count) : 0;
}

/* The runtime may call an allocator that takes locks, and must then stay on its worker. */
static inline bool nudge_posix_may_park(void) {
  return nudge_self.abi.held < NUDGE_HELD_RUNTIME && nudge_in_task();
}

#endif
