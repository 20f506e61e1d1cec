/*
 * Mutexes and condition variables.
 *
 * An unlock wakes a waiter and lets anyone take the mutex, which keeps a contended one from costing
 * a switch each time. But a task that locks again at once may always be preempted while it holds
 * the mutex. So a waiter that was woken in vain goes to the front, and is handed the mutex next.
 */
#include "task/sched.h"
#include "task/wait.h"

#include <errno.h>
#include <nudge/sync.h>

/* WAITERS changes only with the queue open. A timeout leaves it set. */
enum { LOCKED = 1, WAITERS = 2 };
enum { PATIENT, PASSED_OVER };
enum { TRY_AGAIN, HANDED_OVER };
enum { SPIN_ROUNDS = 16 };

static bool try_lock(_Atomic uint32_t *word) {
  uint32_t state = nudge_peek(word);
  while (!(state & LOCKED))
    if (atomic_compare_exchange_weak_explicit(word, &state, state | LOCKED, memory_order_acquire,
                                              memory_order_relaxed))
      return true;
  return false;
}

/* Worth it only if the holder may be running. */
static void spin(const _Atomic uint32_t *word) {
  const struct nudge_worker *worker = nudge_this_worker();
  if (worker && !worker->thieves)
    return;
  for (int round = 0; round < SPIN_ROUNDS && nudge_peek(word) == LOCKED; round++)
    nudge_arch_relax();
}

__attribute__((noinline)) static int contend(_Atomic uint32_t *word, uint64_t deadline) {
  if (deadline == 0)
    return -ETIMEDOUT;
  struct nudge_waiter waiter = {.kind = PATIENT};
  spin(word);
  while (!try_lock(word)) {
    struct nudge_waits waits;
    nudge_waits_open_own(&waits, (void *)word);
    uint32_t state = nudge_peek(word);
    if (!(state & LOCKED) || !atomic_compare_exchange_strong(word, &state, LOCKED | WAITERS)) {
      nudge_waits_close(&waits);
      continue;
    }
    nudge_waits_add(&waits, &waiter, waiter.kind == PASSED_OVER);
    int result = nudge_waits_await(&waits, &waiter, deadline);
    if (result != TRY_AGAIN)
      return result == HANDED_OVER ? 0 : result;
    waiter.kind = PASSED_OVER;
  }
  return 0;
}

static inline int lock(nudge_mutex *mutex, uint64_t deadline) {
  _Atomic uint32_t *word = nudge_state_of(mutex);
  return try_lock(word) ? 0 : contend(word, deadline);
}

int nudge_mutex_lock_until(nudge_mutex *mutex, uint64_t deadline) {
  return lock(mutex, deadline);
}

void nudge_mutex_lock(nudge_mutex *mutex) {
  lock(mutex, NUDGE_FOREVER);
}

static bool unlock_if_unwanted(nudge_mutex *mutex) {
  uint32_t state = LOCKED;
  return atomic_compare_exchange_strong_explicit(nudge_state_of(mutex), &state, 0,
                                                 memory_order_release, memory_order_relaxed);
}

__attribute__((noinline)) static void unlock_for_waiter(nudge_mutex *mutex) {
  if (!(nudge_peek(nudge_state_of(mutex)) & LOCKED))
    nudge_fail("the mutex at %p was to be unlocked, but is not locked", (void *)mutex);
  struct nudge_waits waits;
  nudge_waits_open_own(&waits, mutex);
  bool hand_over = waits.first && waits.first->kind == PASSED_OVER;
  if (waits.first)
    nudge_waits_take(&waits, waits.first, hand_over ? HANDED_OVER : TRY_AGAIN);
  atomic_store_explicit(nudge_state_of(mutex),
                        (hand_over ? LOCKED : 0) | (waits.first ? WAITERS : 0),
                        memory_order_release);
  nudge_waits_close(&waits);
}

void nudge_mutex_unlock(nudge_mutex *mutex) {
  if (nudge_unlikely(!unlock_if_unwanted(mutex)))
    unlock_for_waiter(mutex);
}

/*
 * Often the task that runs next was signalled a moment ago, and would lock the same mutex at once.
 * If nobody else waits for it, it passes to that task with no atomic operation.
 */
static inline bool bequeath(struct nudge_worker *worker, struct nudge_waits *waits,
                            nudge_mutex *mutex) {
  if (nudge_peek(nudge_state_of(mutex)) == LOCKED)
    waits->heir = nudge_sched_take_heir(worker, mutex);
  if (waits->heir)
    nudge_poke(&waits->heir->wanted, NULL);
  return waits->heir;
}

/* The state of a condition variable is WAITERS or zero. */
NUDGE_INLINE void join(struct nudge_waits *waits, struct nudge_waiter *waiter, nudge_cond *cond) {
  nudge_waits_open_own(waits, cond);
  nudge_waits_add(waits, waiter, false);
  nudge_poke(nudge_state_of(cond), WAITERS);
}

/* An alert makes a guest ready while it still waits, so it must not be left the mutex. */
__attribute__((noinline)) static int wait_as_guest(nudge_cond *cond, nudge_mutex *mutex,
                                                   uint64_t deadline) {
  struct nudge_waiter waiter;
  struct nudge_waits waits;
  join(&waits, &waiter, cond);
  nudge_waits_close(&waits);
  nudge_mutex_unlock(mutex);
  int result = nudge_wait_sleep_as_guest(&waiter, deadline);
  nudge_mutex_lock(mutex);
  return result;
}

NUDGE_INLINE int wait(nudge_cond *cond, nudge_mutex *mutex, uint64_t deadline) {
  if (nudge_is_guest())
    return wait_as_guest(cond, mutex, deadline);
  struct nudge_worker *worker = nudge_this_worker();
  nudge_task *self = worker ? worker->current : NULL;
  struct nudge_waiter waiter;
  struct nudge_waits waits;
  join(&waits, &waiter, cond);
  if (self)
    nudge_poke(&self->wanted, mutex);
  int result;
  if ((self && bequeath(worker, &waits, mutex)) || unlock_if_unwanted(mutex)) {
    result = nudge_waits_block(&waits, &waiter, deadline);
  } else {
    /* The two queues may share a lock. */
    nudge_waits_close(&waits);
    unlock_for_waiter(mutex);
    result = nudge_wait_sleep(&waiter, deadline);
  }
  if (self && !nudge_peek(&self->wanted))
    return result;
  if (self)
    nudge_poke(&self->wanted, NULL);
  lock(mutex, NUDGE_FOREVER);
  return result;
}

int nudge_cond_wait_until(nudge_cond *cond, nudge_mutex *mutex, uint64_t deadline) {
  if (deadline)
    return wait(cond, mutex, deadline);
  /* The caller may loop until someone else, who needs the mutex, has changed something. */
  nudge_mutex_unlock(mutex);
  nudge_mutex_lock(mutex);
  return -ETIMEDOUT;
}

void nudge_cond_wait(nudge_cond *cond, nudge_mutex *mutex) {
  wait(cond, mutex, NUDGE_FOREVER);
}

/* The mutex orders a waiter's store before the load here, if the signal is meant for it. */
NUDGE_INLINE void wake(nudge_cond *cond, bool all) {
  if (!nudge_peek(nudge_state_of(cond)))
    return;
  struct nudge_waits waits;
  nudge_waits_open_own(&waits, cond);
  for (bool more = true; more && waits.first; more = all)
    nudge_waits_take(&waits, waits.first, 0);
  if (!waits.first)
    nudge_poke(nudge_state_of(cond), 0);
  nudge_waits_close(&waits);
}

void nudge_cond_signal(nudge_cond *cond) {
  wake(cond, false);
}

void nudge_cond_broadcast(nudge_cond *cond) {
  wake(cond, true);
}
