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

/*
 * A probe that finds `summoned` set clears it and calls this, with every register saved and nothing
 * held. Unlike a handler, it may wait, switch stacks or be unwound. If it sets the flag again, it
 * is called again within NUDGE_SUMMONS_UNITS.
 */
extern void (*nudge_answer_summons)(void);

enum { NUDGE_SUMMONS_UNITS = 4096 };

static inline bool nudge_is_summoned(void) {
  return atomic_load_explicit(&nudge_self.summoned, memory_order_relaxed);
}

static inline bool nudge_start_is_pending(void) {
  return (!nudge_self.started && nudge_start_count) || nudge_is_summoned();
}

void nudge_start_thread(void);

#endif
