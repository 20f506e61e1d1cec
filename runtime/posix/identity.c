/*
 * Calls that pass a thread's id to the kernel. A task's id names no kernel thread, so a task that
 * asks about itself borrows its worker's for the call.
 */
#include "posix/calls.h"
#include "posix/queue.h"

/* Returns the id to put back, or 0. No lock may be taken under one id and released under another.
 */
static pid_t borrow_id(pthread_t thread) {
  if (!pthread_equal(thread, pthread_self()) || !nudge_in_task() || nudge_current()->guest)
    return 0;
  nudge_hold();
  pid_t *id = nudge_block_id(__builtin_thread_pointer());
  pid_t own = *id;
  *id = nudge_this_worker()->thread_id;
  return own;
}

static void restore_id(pid_t own) {
  if (!own)
    return;
  *nudge_block_id(__builtin_thread_pointer()) = own;
  nudge_release();
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and parameter lists. */
#define DEFINE(name, prefix, parameters, arguments)                                                \
  int nudge_##name parameters {                                                                    \
    pid_t own = borrow_id(thread);                                                                 \
    int result = nudge_libc.name arguments;                                                        \
    restore_id(own);                                                                               \
    return result;                                                                                 \
  }
/* NOLINTEND(bugprone-macro-parentheses) */

NUDGE_POSIX_THREAD_CALLS(DEFINE)
