#include "task/queue.h"

enum { MOST_MOVED = NUDGE_RING_SLOTS / 2 };

void nudge_run_queue_spill(struct nudge_run_queue *queue, nudge_task *task) {
  nudge_spin_lock(&queue->lock);
  size_t spilled = nudge_peek(&queue->spilled);
  *(spilled ? &queue->last->next : &queue->first) = &task->link;
  queue->last = &task->link;
  nudge_poke(&queue->spilled, spilled + 1);
  nudge_spin_unlock(&queue->lock);
}

uint32_t nudge_run_queue_refill(struct nudge_run_queue *to, struct nudge_run_queue *from) {
  /* Acquire: the thief that emptied the ring has read its slots. */
  uint32_t tail = atomic_load_explicit(&to->head, memory_order_acquire);
  nudge_spin_lock(&from->lock);
  size_t spilled = nudge_peek(&from->spilled);
  size_t wanted = to == from ? spilled : spilled - (spilled / 2);
  uint32_t count = wanted < MOST_MOVED ? (uint32_t)wanted : MOST_MOVED;
  for (uint32_t i = 0; i < count; i++) {
    nudge_poke(&to->ring[(tail + i) % NUDGE_RING_SLOTS], (nudge_task *)from->first);
    from->first = from->first->next;
  }
  atomic_store_explicit(&to->tail, tail + count, memory_order_release);
  atomic_store_explicit(&from->spilled, spilled - count, memory_order_release);
  nudge_spin_unlock(&from->lock);
  return count;
}

uint32_t nudge_run_queue_steal(struct nudge_run_queue *to, struct nudge_run_queue *from) {
  uint32_t end = atomic_load_explicit(&to->head, memory_order_acquire);
  for (;;) {
    uint32_t head = atomic_load_explicit(&from->head, memory_order_acquire);
    uint32_t length = atomic_load_explicit(&from->tail, memory_order_acquire) - head;
    if (length == 0)
      return nudge_peek(&from->spilled) ? nudge_run_queue_refill(to, from) : 0;
    if (length > NUDGE_RING_SLOTS)
      continue; /* The head moved between the two loads. */
    uint32_t count = length - (length / 2);
    for (uint32_t i = 0; i < count; i++)
      nudge_poke(&to->ring[(end + i) % NUDGE_RING_SLOTS],
                 nudge_peek(&from->ring[(head + i) % NUDGE_RING_SLOTS]));
    /* The copies count only if nobody took those tasks meanwhile. */
    if (atomic_compare_exchange_strong_explicit(&from->head, &head, head + count,
                                                memory_order_release, memory_order_relaxed)) {
      atomic_store_explicit(&to->tail, end + count, memory_order_release);
      return count;
    }
  }
}
