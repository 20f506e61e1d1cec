/*
 * Interrupts that may land on any instruction: signals and user interrupts.
 *
 * Both enter through arch/x86_64/async.S, on the task's own stack. The task is then treated as if
 * it had met a probe, unless it is in system code or in a function that such code has called.
 */
#ifndef NUDGE_MECHANISM_ASYNC_H
#define NUDGE_MECHANISM_ASYNC_H

#include "mechanism/mechanism.h"

/* As the processor pushes it for a user interrupt. */
struct nudge_async_frame {
  uintptr_t pc; /* Zero at the end of a detour. */
  uint64_t flags;
  uintptr_t sp;
};

/* async.S */

void nudge_user_interrupt_entry(void);
/* A signal's handler returns to these, with the interrupted pc and sp on top of any stack. */
void nudge_signal_entry(void);
void nudge_call_again(void); /* It first makes the system call that the registers describe. */
void nudge_call_again_end(void);
/* Takes the place of a return address. */
void nudge_detour(void);

/* async.c */

/* Whether an interrupt at `pc` deserves a closer look. It uses integer registers only. */
bool nudge_async_may_enter(uintptr_t pc);

/* Keeps the timer thread away from the caller's worker until the task next enters, or for long. */
void nudge_async_pause(struct nudge_worker *worker);

/* If set, it is called before a task is switched out from an entry. */
extern void (*nudge_async_reopen)(void);

/* system.c */

/* Finds the system's code, or says why it cannot. */
const char *nudge_system_prepare(void);

extern struct nudge_range {
  uintptr_t start, bytes;
} nudge_runtime_code;

/*
 * Whether the interrupted task may be switched out. If it may only once a library function has
 * returned, and that can be arranged, `*return_slot` is set to where the return address is.
 */
bool nudge_system_is_absent(const struct nudge_async_frame *frame, uintptr_t **return_slot);

#endif
