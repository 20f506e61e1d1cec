/* The signals that need to know of tasks. */
#ifndef NUDGE_TASK_SIGNALS_H
#define NUDGE_TASK_SIGNALS_H

#include "arch.h"

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/syscall.h>

/* A mask as the kernel has it, with libc's own two signals. */
#define NUDGE_ALL_SIGNALS UINT64_MAX
#define NUDGE_SIGNAL_BIT(number) (UINT64_C(1) << ((unsigned)((number) - 1) % 64))

enum { NUDGE_CANCEL_SIGNAL = __SIGRTMIN, NUDGE_SET_IDS_SIGNAL };

/* Returns the earlier mask. */
static inline uint64_t nudge_set_kernel_mask(uint64_t mask) {
  uint64_t earlier = 0;
  nudge_arch_syscall(SYS_rt_sigprocmask, SIG_SETMASK, (long)&mask, (long)&earlier, sizeof mask, 0,
                     0);
  return earlier;
}

/* The same for an action. libc's sigaction() refuses its own signals. */
struct nudge_kernel_action {
  void (*handler)(int, siginfo_t *, void *);
  uint64_t flags, restorer, mask;
};

static inline struct nudge_kernel_action
nudge_set_kernel_action(int number, const struct nudge_kernel_action *action_or_null) {
  struct nudge_kernel_action earlier = {0};
  nudge_arch_syscall(SYS_rt_sigaction, number, (long)action_or_null, (long)&earlier,
                     sizeof earlier.mask, 0, 0);
  return earlier;
}

/*
 * Set by the library of `nudge run`, which then deals with faults itself. It gets each
 * NUDGE_SET_IDS_SIGNAL that libc did not send.
 */
extern void (*nudge_on_poke)(int number, siginfo_t *info, void *context);

/* For each worker's alternate signal stack. */
#define NUDGE_SIGNAL_STACK_BYTES ((size_t)64 << 10)

/* Has a stack overflow name its task, from now on. Other faults go where they went before. */
void nudge_signals_catch_overflow(void);

/*
 * Lets setuid() and its kin work while tasks run. Each worker calls it as it starts, with its own
 * thread pointer, and with null before it ends.
 */
void nudge_signals_set_home(unsigned index, void *thread_pointer);

/* Whether that kernel thread is a worker, spare or not. Safe in a signal handler. */
bool nudge_signals_is_worker(pid_t thread_id);

#endif
