/* Holding handlers back: at the program's request, and while it has a stream locked. */
#include "interrupt/fail.h"
#include "interrupt/poll.h"
#include "interrupt/schedule.h"
#include "interrupt/thread.h"
#include "interrupt/worker.h"

#include <nudge/interrupt.h>
#include <stdio.h>

static struct nudge_handler *find(const char *caller, int id) {
  struct nudge_handler *handler = nudge_schedule_find(nudge_self.schedule, id);
  if (!handler)
    nudge_fail("%s(%d): this thread has no handler with that id", caller, id);
  return handler;
}

/* Where handlers are held off too, the next probe after the hold delivers. */
static void catch_up(void) {
  if (nudge_is_disabled())
    return;
  if (nudge_unlikely(nudge_self.abi.held))
    nudge_grant(0);
  else
    nudge_deliver_due();
}

static void set_kept(uint32_t depth) {
  if (nudge_self.worker)
    atomic_store_explicit(&nudge_self.worker->kept, depth, memory_order_relaxed);
}

/* The other side of this store and load has a barrier on every core: see task/relief.c. */
static void keep_worker(void) {
  const struct nudge_worker_clock *worker = nudge_self.worker;
  set_kept(1);
  nudge_signal_fence();
  if (nudge_unlikely(worker && atomic_load_explicit(&worker->standing, memory_order_relaxed)))
    worker->keep();
}

void nudge_disable(int id) {
  if (id == 0) {
    if (nudge_self.disabled++ == 0 && nudge_self.schedule) {
      nudge_self.schedule->disabled_at = __builtin_return_address(0);
      keep_worker();
    }
    return;
  }
  struct nudge_handler *handler = find("nudge_disable", id);
  if (handler->disabled++ == 0)
    nudge_queue_remove(handler);
}

void nudge_enable(int id) {
  struct nudge_handler *handler = id ? find("nudge_enable", id) : NULL;
  uint32_t *depth = handler ? &handler->disabled : &nudge_self.disabled;
  if (*depth == 0)
    nudge_fail("nudge_enable(%d) without a matching nudge_disable(%d)", id, id);
  if (--*depth)
    return;
  if (handler)
    nudge_queue_insert(handler);
  else
    set_kept(0);
  if (handler && handler->hooks && handler->hooks->enabled)
    handler->hooks->enabled(handler->arg);
  catch_up();
}

/* A budget that ran out in the section is still negative, or has become endless. */
NUDGE_EXPORT void NUDGE_ABI(enable_short)(int id) {
  if (nudge_self.disabled && (uint64_t)nudge_self.abi.budget < NUDGE_ENDLESS / 2)
    set_kept(--nudge_self.disabled);
  else
    nudge_enable(id);
}

/* The lock is recursive, so a handler's printf would walk into a stream that is being changed. */
NUDGE_EXPORT void NUDGE_ABI(flockfile)(FILE *stream) {
  nudge_self.locked_streams++;
  flockfile(stream);
}

NUDGE_EXPORT int NUDGE_ABI(ftrylockfile)(FILE *stream) {
  int busy = ftrylockfile(stream);
  nudge_self.locked_streams += !busy;
  return busy;
}

NUDGE_EXPORT void NUDGE_ABI(funlockfile)(FILE *stream) {
  funlockfile(stream);
  /* Code without probes may have taken the lock. */
  if (!nudge_self.locked_streams)
    return;
  nudge_self.locked_streams--;
  catch_up();
}
