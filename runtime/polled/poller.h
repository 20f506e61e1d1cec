/* The per-thread state of a polled program, for C and for the stubs. */
#ifndef NUDGE_POLLED_POLLER_H
#define NUDGE_POLLED_POLLER_H

#define POLLER_POLLS 0
#define POLLER_SLOT 8
#define POLLER_PENDING 16
#define POLLER_END 24
#define POLLER_TO_ENABLED 32
#define POLLER_OWNER 40

#ifndef __ASSEMBLER__
#include "interrupt/thread.h"
#include "polled/device.h"

/*
 * A signal's handler may call down in the middle of a poll, so each pointer is valid by itself at
 * all times.
 */
struct nudge_polled_thread {
  uint64_t polls;
  const volatile struct nudge_slot *slot;
  const char *pending;
  const char *end;
  int64_t to_enabled; /* From a word of pending bits. */
  uint32_t owner;
};

#ifdef __riscv
register int64_t nudge_polled_budget __asm__("gp");
#else
#define nudge_polled_budget nudge_self.abi.budget
#endif

/* The stub, for callers in C. */
static inline void nudge_polled_poll(void) {
#ifdef __riscv
  __asm__ volatile("call t0, " NUDGE_ABI_PREFIX "probe_polled" ::: "t0", "t1", "t2", "t3");
#else
  __asm__ volatile("call " NUDGE_ABI_PREFIX "probe_polled" ::: "cc", "memory");
#endif
}

/* Returns 0 or -errno, and grants a budget. It touches only integer registers, and not errno. */
int nudge_polled_call_down(void);
#endif

#endif
