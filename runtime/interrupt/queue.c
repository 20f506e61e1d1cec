#include "interrupt/queue.h"

#include "interrupt/clock.h"

static bool precedes(const struct nudge_handler *a, const struct nudge_handler *b) {
  return a->deadline == b->deadline ? a->id < b->id : nudge_is_before(a->deadline, b->deadline);
}

static void place(struct nudge_handler *handler, uint32_t position) {
  handler->queue->heap[position] = handler;
  handler->position = position;
}

void nudge_queue_settle(struct nudge_handler *handler) {
  struct nudge_handler **heap = handler->queue->heap;
  uint32_t count = handler->queue->count;
  uint32_t at = handler->position;
  for (; at > 0 && precedes(handler, heap[(at - 1) / 2]); at = (at - 1) / 2)
    place(heap[(at - 1) / 2], at);
  for (uint32_t child = 2 * at + 1; child < count; at = child, child = 2 * at + 1) {
    if (child + 1 < count && precedes(heap[child + 1], heap[child]))
      child++;
    if (!precedes(heap[child], handler))
      break;
    place(heap[child], at);
  }
  place(handler, at);
}

void nudge_queue_insert(struct nudge_handler *handler) {
  handler->position = handler->queue->count++;
  nudge_queue_settle(handler);
}

void nudge_queue_remove(struct nudge_handler *handler) {
  struct nudge_handler *last = handler->queue->heap[--handler->queue->count];
  if (last == handler)
    return;
  last->position = handler->position;
  nudge_queue_settle(last);
}
