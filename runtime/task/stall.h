/* What the kernel says of another thread of the process. */
#ifndef NUDGE_TASK_STALL_H
#define NUDGE_TASK_STALL_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct nudge_view {
  pid_t thread_id;
  int file; /* If negative, each look opens one. */
};

/* Of the calling thread. */
struct nudge_view nudge_view_open(void);
void nudge_view_close(struct nudge_view view);

/* False if it is running, or only waits for a core. */
bool nudge_thread_is_blocked(struct nudge_view view);

/* When the system call in which a thread waits goes on unnoticed after an interruption. */
enum nudge_restart {
  NUDGE_RESTART_UNKNOWN,
  NUDGE_RESTART_NEVER,
  NUDGE_RESTART_UNLESS_HANDLED,
  NUDGE_RESTART_ALWAYS, /* Also after a handler, if that has SA_RESTART. */
};

enum nudge_restart nudge_thread_restart(struct nudge_view view);

/* The processor time that it has used. */
uint64_t nudge_thread_cpu_ns(pid_t thread_id);

#endif
