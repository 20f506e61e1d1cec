/* Lets a part of the runtime put a handler on every thread of an unchanged program. */
#ifndef NUDGE_INTERRUPT_START_H
#define NUDGE_INTERRUPT_START_H

#include "interrupt/thread.h"

/*
 * Has `start` run once on each thread, as a handler, at the thread's first probe. Call it from a
 * constructor of the runtime.
 */
void nudge_on_thread_start(void (*start)(void));

extern unsigned nudge_start_count;

static inline bool nudge_start_is_pending(void) {
  return !nudge_self.started && nudge_start_count;
}

void nudge_start_thread(void);

#endif
