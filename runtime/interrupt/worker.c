#include "interrupt/worker.h"

#include "interrupt/poll.h"
#include "interrupt/schedule.h"
#include "interrupt/thread.h"

#include <errno.h>

int nudge_worker_prepare(void) {
  nudge_hold();
  struct nudge_schedule *schedule = nudge_schedule_get();
  nudge_release();
  return schedule ? 0 : -ENOMEM;
}

void nudge_worker_attach(struct nudge_worker_clock *clock, uint64_t now) {
  nudge_self.worker = clock;
  atomic_store_explicit(&clock->kept, nudge_self.disabled, memory_order_relaxed);
  nudge_pace_restart(&nudge_self.schedule->pace, now, nudge_logical_clock());
  nudge_regrant(now);
}

void nudge_worker_reset(void) {
  struct nudge_schedule *schedule = nudge_self.schedule;
  nudge_hold();
  nudge_schedule_clear(schedule);
  nudge_self = (struct nudge_thread){.abi.armed = 1, .schedule = schedule};
}
