/* What follows the entry of a signal or a user interrupt. It is built for integer registers. */
#include "mechanism/async.h"

#include "interrupt/poll.h"

/* Only a jump out of a signal's handler keeps a paused task from entering. */
enum { LONGEST_PAUSE_NS = 1000000 };

void (*nudge_async_reopen)(void);

/* Called from async.S: the first with only the integer registers saved, the second with all. */
bool nudge_async_poll(struct nudge_async_frame *frame);
void nudge_async_deliver(const struct nudge_async_frame *frame);

bool nudge_async_may_enter(uintptr_t pc) {
  return pc - nudge_runtime_code.start >= nudge_runtime_code.bytes && !nudge_self.abi.held &&
         !nudge_is_disabled() && (nudge_self.worker || nudge_is_summoned());
}

void nudge_async_pause(struct nudge_worker *worker) {
  worker->line.paused = true;
  nudge_alarm_set(&worker->alarm, nudge_ticks() + nudge_ns_to_ticks(LONGEST_PAUSE_NS));
}

bool nudge_async_poll(struct nudge_async_frame *frame) {
  if (!frame->pc)
    frame->pc = nudge_self.schedule->detour_from;
  struct nudge_worker *worker = nudge_this_worker();
  if (worker && nudge_peek(&worker->line.paused)) {
    nudge_poke(&worker->line.paused, false);
    nudge_alarm_set(&worker->alarm, nudge_ticks());
  }
  return nudge_async_may_enter(frame->pc);
}

/* The interrupt comes again as the library function returns. */
static void make_detour(uintptr_t *return_slot) {
  nudge_self.schedule->detour_from = *return_slot;
  *return_slot = (uintptr_t)nudge_detour;
  nudge_async_pause(nudge_this_worker());
}

void nudge_async_deliver(const struct nudge_async_frame *frame) {
  /* Between two probes the logical clock may be far out, so its handlers leave it to probes. */
  if (nudge_self.worker && nudge_self.schedule->counted.count && nudge_scheduler.has_probes)
    return;
  uintptr_t *return_slot = NULL;
  if (!nudge_system_is_absent(frame, &return_slot)) {
    if (return_slot && nudge_self.worker)
      make_detour(return_slot);
    return;
  }
  /* Probed code may have the budget in a register, or be about to test it. */
  int64_t budget = nudge_self.abi.budget;
  if (nudge_async_reopen && nudge_self.worker)
    nudge_async_reopen();
  nudge_deliver_due();
  nudge_grant(budget);
}
