/* Undoes what a signal has done to a system call, on x86-64. */
#ifndef NUDGE_MECHANISM_RESTART_H
#define NUDGE_MECHANISM_RESTART_H

#include <signal.h>
#include <stdbool.h>

enum { NUDGE_SYSCALL_BYTES = 2 };

/*
 * For a handler with SA_RESTART, given its context's registers. If the signal has cut a wait short,
 * leaves them as they were before its system call, and returns true.
 */
bool nudge_rewind_call(greg_t *registers);

#endif
