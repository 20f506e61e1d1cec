/* A lock for readers and writers that is handed to its waiters in order. */
#include "interrupt/fail.h"
#include "task/wait.h"

#include <nudge/sync.h>

/* WAITERS changes only with the queue open, and keeps newcomers out. Readers are counted. */
enum { WAITERS = 1, WRITER = 2, READER = 4 };

static bool admits(uint32_t state, uint32_t kind) {
  return !(state & (kind == WRITER ? ~(uint32_t)WAITERS : WRITER));
}

/* Gives up `held`, admits whoever then can be, and closes the queue. */
static void hand_on(struct nudge_waits *waits, _Atomic uint32_t *word, uint32_t held) {
  /* Only with WAITERS set does nobody else change the state, or free the lock. */
  uint32_t state = atomic_fetch_or(word, WAITERS) - held;
  while (waits->first && admits(state, (uint32_t)waits->first->kind)) {
    state += (uint32_t)waits->first->kind;
    nudge_waits_take(waits, waits->first, 0);
  }
  atomic_store_explicit(word, waits->first ? state | WAITERS : state & ~(uint32_t)WAITERS,
                        memory_order_release);
  nudge_waits_close(waits);
}

static bool try_lock(_Atomic uint32_t *word, uint32_t kind) {
  uint32_t state = nudge_peek(word);
  while (!(state & WAITERS) && admits(state, kind))
    if (atomic_compare_exchange_weak_explicit(word, &state, state + kind, memory_order_acquire,
                                              memory_order_relaxed))
      return true;
  return false;
}

static int lock(nudge_rwlock *rwlock, uint32_t kind, uint64_t deadline) {
  _Atomic uint32_t *word = nudge_state_of(rwlock);
  struct nudge_waits waits;
  for (;;) {
    if (try_lock(word, kind))
      return 0;
    nudge_waits_open_own(&waits, rwlock);
    if (!admits(atomic_fetch_or(word, WAITERS), kind) || waits.first)
      break;
    hand_on(&waits, word, 0);
  }
  struct nudge_waiter waiter;
  waiter.kind = (int)kind;
  nudge_waits_add(&waits, &waiter, false);
  int result = nudge_waits_await(&waits, &waiter, deadline);
  /* Readers may have been waiting only for this writer. */
  if (result != 0) {
    nudge_waits_open_own(&waits, rwlock);
    hand_on(&waits, word, 0);
  }
  return result;
}

int nudge_rwlock_read_until(nudge_rwlock *rwlock, uint64_t deadline) {
  return lock(rwlock, READER, deadline);
}

void nudge_rwlock_read(nudge_rwlock *rwlock) {
  lock(rwlock, READER, NUDGE_FOREVER);
}

int nudge_rwlock_write_until(nudge_rwlock *rwlock, uint64_t deadline) {
  return lock(rwlock, WRITER, deadline);
}

void nudge_rwlock_write(nudge_rwlock *rwlock) {
  lock(rwlock, WRITER, NUDGE_FOREVER);
}

void nudge_rwlock_unlock(nudge_rwlock *rwlock) {
  _Atomic uint32_t *word = nudge_state_of(rwlock);
  uint32_t state = nudge_peek(word);
  if (state <= WAITERS)
    nudge_fail("the rwlock at %p was to be unlocked, but is not locked", (void *)rwlock);
  uint32_t held = state & WRITER ? WRITER : READER;
  while (!(state & WAITERS))
    if (atomic_compare_exchange_weak_explicit(word, &state, state - held, memory_order_release,
                                              memory_order_relaxed))
      return;
  struct nudge_waits waits;
  nudge_waits_open_own(&waits, rwlock);
  hand_on(&waits, word, held);
}
