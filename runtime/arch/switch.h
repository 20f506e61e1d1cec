/* Switching the stack and the thread pointer together. */
#ifndef NUDGE_ARCH_SWITCH_H
#define NUDGE_ARCH_SWITCH_H

#include <stdint.h>

/* Added to the top of an empty stack, which is aligned to 16 bytes. */
#define NUDGE_CONTEXT_NEW 1

struct nudge_context {
  uintptr_t stack_pointer; /* The registers that a call keeps are saved there. */
  void *thread_pointer;
};

/*
 * Saves the caller in `from`, whose thread pointer is left as it is, and enters `to`. There, either
 * an earlier call of this function returns `message`, or nudge_context_main(message) begins.
 */
void *nudge_arch_switch(struct nudge_context *from, const struct nudge_context *to, void *message);

/* Where to go once a stack is empty again. Leaving by a return keeps returns predictable. */
struct nudge_context_exit {
  const struct nudge_context *to;
  void *message;
};

/* Defined by the scheduler. It starts with the default floating-point modes. */
struct nudge_context_exit nudge_context_main(void *message);

#endif
