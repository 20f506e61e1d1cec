/* Helper threads, for the runtime's own system calls. A helper makes them with signals blocked. */
#ifndef NUDGE_IO_OFFLOAD_H
#define NUDGE_IO_OFFLOAD_H

#include <stdbool.h>

/* As nudge_offload(). */
int nudge_offload_syscall(void (*function)(void *arg), void *arg);

/*
 * The same, but on a helper whoever calls. The caller runs should_restart(arg) every millisecond.
 * If that returns true, the helper's system call ends with what it has done, or if that is nothing,
 * starts again from its arguments.
 */
int nudge_offload_watched(void (*function)(void *arg), bool (*should_restart)(void *arg),
                          void *arg);

#endif
