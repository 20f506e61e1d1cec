#include "task/alert.h"

struct nudge_guest_calls nudge_guest_calls;

/* Makes the task ready, and leaves its place in the queue to it. */
static void rouse(nudge_task *task, const void *address) {
  struct nudge_waits waits;
  nudge_waits_open(&waits, address);
  struct nudge_waiter *waiter = nudge_peek(&task->waits_at) == address ? waits.first : NULL;
  while (waiter && !(nudge_peek(&waiter->blocked) && waiter->task == task))
    waiter = waiter->next == waits.first ? NULL : waiter->next;
  if (waiter)
    nudge_poke(&waiter->blocked, 0);
  nudge_waits_close(&waits);
  if (waiter)
    nudge_sched_ready(task);
}

void nudge_alert(nudge_task *task) {
  task->alerted = true;
  nudge_unpark(task);
  const void *address = task->waits_at;
  if (address)
    rouse(task, address);
}

int nudge_wait_sleep_until_alert(struct nudge_waiter *waiter, uint64_t deadline) {
  nudge_task *self = nudge_this_worker()->current;
  struct nudge_waits waits;
  nudge_waits_open(&waits, waiter->address);
  if (waiter->queued && !nudge_peek(&self->alerted)) {
    nudge_poke(&self->waits_at, waiter->address);
    nudge_waits_block(&waits, waiter, deadline);
    nudge_poke(&self->waits_at, NULL);
    if (!nudge_unlikely(nudge_peek(&self->alerted)))
      return waiter->result;
    nudge_waits_open(&waits, waiter->address);
  }
  int result = waiter->queued ? -EINTR : waiter->result;
  nudge_waits_close(&waits);
  return result;
}

/* As on a plain thread, the waiter keeps its place, so a handler must not jump out. */
int nudge_wait_sleep_as_guest(struct nudge_waiter *waiter, uint64_t deadline) {
  if (deadline == 0)
    return nudge_wait_sleep(waiter, 0);
  int result;
  while ((result = nudge_wait_sleep_until_alert(waiter, deadline)) == -EINTR)
    nudge_heed();
  return result;
}
