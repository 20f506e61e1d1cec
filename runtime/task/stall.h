/* What the kernel says of another thread of the process. */
#ifndef NUDGE_TASK_STALL_H
#define NUDGE_TASK_STALL_H

#include <stdbool.h>
#include <sys/types.h>

/* False if it is running, or only waits for a core. */
bool nudge_thread_is_blocked(pid_t thread_id);

/* Whether it waits in a system call that goes on unnoticed after an interruption with no handler.
 */
bool nudge_thread_would_restart(pid_t thread_id);

#endif
