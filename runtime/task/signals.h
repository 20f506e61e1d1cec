/* The signals that need to know of tasks. */
#ifndef NUDGE_TASK_SIGNALS_H
#define NUDGE_TASK_SIGNALS_H

#include <stddef.h>

/* For each worker's alternate signal stack. */
#define NUDGE_SIGNAL_STACK_BYTES ((size_t)64 << 10)

/* Has a stack overflow name its task, from now on. Other faults go where they went before. */
void nudge_signals_catch_overflow(void);

/*
 * Lets setuid() and its kin work while tasks run. Each worker calls it as it starts, with its own
 * thread pointer, and with null before it ends.
 */
void nudge_signals_set_home(unsigned index, void *thread_pointer);

#endif
