/*
 * A worker's queue of ready tasks, first in and first out.
 *
 * The front is a ring. Only the owner adds to it, with plain stores, and the owner and thieves take
 * from it by moving `head`. Behind the ring is a list under a lock, for what did not fit and for
 * what other threads add. So a push cannot fail, and all of a queue can be stolen while its owner
 * is stuck.
 */
#ifndef NUDGE_TASK_QUEUE_H
#define NUDGE_TASK_QUEUE_H

#include "task/task.h"

enum { NUDGE_RING_SLOTS = 256 };

struct nudge_run_queue {
  _Alignas(NUDGE_CACHE_LINE) _Atomic uint32_t head;
  _Atomic uint32_t tail;
  _Atomic size_t spilled; /* The length of the list. */
  _Atomic bool shared;    /* There may be thieves. */
  _Atomic bool claiming;  /* The owner may be about to move `head` as if there were none. */
  nudge_spin lock;
  struct nudge_link *first;
  struct nudge_link *last;
  _Alignas(NUDGE_CACHE_LINE) _Atomic(nudge_task *) ring[NUDGE_RING_SLOTS];
};

/* From any thread. */
void nudge_run_queue_spill(struct nudge_run_queue *queue, nudge_task *task);

/* Moves tasks from the list of `from`, which may be `to`, into the empty ring of the caller. */
uint32_t nudge_run_queue_refill(struct nudge_run_queue *to, struct nudge_run_queue *from);

/* Moves about half of `from` into the empty ring of the caller, and returns how many tasks. */
uint32_t nudge_run_queue_steal(struct nudge_run_queue *to, struct nudge_run_queue *from);

/* From any thread. It may be too large while the queue changes. */
static inline size_t nudge_run_queue_length(const struct nudge_run_queue *queue) {
  /* A refill fills the ring before it shortens the list, so no task is missed in this order. */
  size_t spilled = atomic_load_explicit(&queue->spilled, memory_order_acquire);
  uint32_t head = atomic_load_explicit(&queue->head, memory_order_acquire);
  return spilled + (nudge_peek(&queue->tail) - head);
}

static inline void nudge_run_queue_push(struct nudge_run_queue *queue, nudge_task *task) {
  /* Acquire: whoever moved `head` has read the slots that are about to be reused. */
  uint32_t head = atomic_load_explicit(&queue->head, memory_order_acquire);
  uint32_t tail = nudge_peek(&queue->tail);
  if (nudge_unlikely(tail - head == NUDGE_RING_SLOTS || nudge_peek(&queue->spilled))) {
    nudge_run_queue_spill(queue, task);
    return;
  }
  nudge_poke(&queue->ring[tail % NUDGE_RING_SLOTS], task);
  /* Release: a thief that sees the slot sees the task. */
  atomic_store_explicit(&queue->tail, tail + 1, memory_order_release);
}

/*
 * Takes the task at `head`, unless a thief has. Where there can be no thief, a store will do. The
 * first thief sets `shared`, has a barrier on every core, and waits until `claiming` is clear.
 */
static inline bool nudge_run_queue_claim(struct nudge_run_queue *queue, uint32_t head) {
  bool claimed = true;
  nudge_poke(&queue->claiming, true);
  nudge_signal_fence();
  /* Release: a thief that sees this head sees a tail that is no older. */
  if (nudge_peek(&queue->shared))
    claimed = atomic_compare_exchange_strong_explicit(&queue->head, &head, head + 1,
                                                      memory_order_release, memory_order_relaxed);
  else
    nudge_poke(&queue->head, head + 1);
  atomic_store_explicit(&queue->claiming, false, memory_order_release);
  return claimed;
}

/* The task at `head`, or null if the ring ends there. Until it is claimed, it may be stolen. */
static inline nudge_task *nudge_run_queue_at(const struct nudge_run_queue *queue, uint32_t head) {
  return head == nudge_peek(&queue->tail) ? NULL
                                          : nudge_peek(&queue->ring[head % NUDGE_RING_SLOTS]);
}

/* Null if the queue is empty. */
static inline nudge_task *nudge_run_queue_pop(struct nudge_run_queue *queue) {
  for (;;) {
    uint32_t head = nudge_peek(&queue->head);
    nudge_task *task = nudge_run_queue_at(queue, head);
    if (nudge_unlikely(!task)) {
      if (!nudge_peek(&queue->spilled) || !nudge_run_queue_refill(queue, queue))
        return NULL;
    } else if (nudge_run_queue_claim(queue, head)) {
      return task;
    }
  }
}

#endif
