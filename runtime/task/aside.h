/*
 * Calling a function as if on another thread, without waking one. Rust's safe handlers run so.
 *
 * An aside has a stack and a thread block of its own, so it shares no thread-local variable with
 * its caller. A call starts on the caller's kernel thread, and nearly always ends there. But it may
 * need a lock that the interrupted code holds. So if it is about to wait on a futex or for a
 * pthread lock, or has run for long, as in a spin lock, it moves to a new kernel thread and its
 * caller goes on.
 *
 * One thread or task opens an aside, calls it and closes it. Like another thread, it does not run
 * in the child of a fork.
 */
#ifndef NUDGE_TASK_ASIDE_H
#define NUDGE_TASK_ASIDE_H

#include "interrupt/thread.h"

typedef struct nudge_aside nudge_aside;

/* Returns 0, -ENOMEM or -EAGAIN. */
NUDGE_EXPORT int nudge_aside_open(void (*function)(void *), void *arg, nudge_aside **opened);

/*
 * Returns true if the function ran to its end here. While an earlier call is away there is no new
 * one, but with `queue` the function runs once more after that.
 */
NUDGE_EXPORT bool nudge_aside_call(nudge_aside *aside, bool queue);

/* False once a call that moved has ended, and the caller sees what it wrote. */
NUDGE_EXPORT bool nudge_aside_is_away(const nudge_aside *aside);

/* Calls release(arg) once the function cannot run again: now, or where it is away. */
NUDGE_EXPORT void nudge_aside_close(nudge_aside *aside, void (*release)(void *));

/* For code that is about to wait. In an aside, moves it off its caller's kernel thread. */
NUDGE_EXPORT void nudge_aside_move(void);

/* Whether that would do anything. It would not before the flag is set. */
bool nudge_aside_may_move(void);
extern atomic_bool nudge_has_had_asides;

#endif
