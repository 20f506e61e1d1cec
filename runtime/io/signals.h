/* The kernel thread's own signals, past libc and whatever takes that over. A set is one word. */
#ifndef NUDGE_IO_SIGNALS_H
#define NUDGE_IO_SIGNALS_H

#include "arch.h"

#include <signal.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>

#define NUDGE_SIGNAL_BIT(number) (UINT64_C(1) << ((number) - 1))

/* Returns the old mask. */
static inline uint64_t nudge_kernel_sigmask(int how, uint64_t set) {
  uint64_t old = 0;
  nudge_arch_syscall(SYS_rt_sigprocmask, how, (long)&set, (long)&old, sizeof set, 0, 0);
  return old;
}

/* Drops one of the signals in `set`, which are blocked, if any is pending. */
static inline void nudge_drop_signal(uint64_t set) {
  nudge_arch_syscall(SYS_rt_sigtimedwait, (long)&set, 0, (long)&(struct timespec){0}, sizeof set, 0,
                     0);
}

#endif
