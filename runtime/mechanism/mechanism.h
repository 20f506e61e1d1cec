/*
 * The ways to interrupt a worker other than by its own probes.
 *
 * All end in the slow path of a probe, so handlers, masks and the scheduler do not know them apart.
 * Whenever that path grants a budget, it also sets the worker's alarm. One timer thread watches the
 * alarms, and a mechanism is only what that thread does when one is due.
 */
#ifndef NUDGE_MECHANISM_MECHANISM_H
#define NUDGE_MECHANISM_MECHANISM_H

#include "task/signals.h"
#include "task/worker.h"

/* Only `prepare` and `send` must be set. */
struct nudge_sender {
  /* Prepares the process, or says why it cannot use the mechanism. It may be called again. */
  const char *(*prepare)(void);
  /* Before a run has any thread, and after. */
  void (*begin)(void);
  void (*end)(void);
  /* On each worker's thread, as it starts and ends. The first returns 0 or -errno. */
  int (*join)(struct nudge_worker *worker);
  void (*leave)(struct nudge_worker *worker);
  /* On the timer thread, and again at growing intervals until the alarm moves. */
  void (*send)(struct nudge_worker *worker, uint64_t now);
};

extern const struct nudge_sender nudge_flag_sender;
/* Only the shared runtime for x86-64 has these. */
extern const struct nudge_sender nudge_signal_sender __attribute__((weak));
extern const struct nudge_sender nudge_uintr_sender __attribute__((weak));

/* choose.c */

/* Replaces the default by what it stands for. A value that names no mechanism is left alone. */
nudge_mechanism nudge_mechanism_resolve(nudge_mechanism mechanism);

/* Null for probes. */
const struct nudge_sender *nudge_sender_of(nudge_mechanism mechanism);

/* timer.c, for run.c. They do nothing in a run without a sender. */

/* Returns 0 or -errno. */
int nudge_timer_thread_start(void);
void nudge_timer_thread_stop(void);

/* On a worker's thread, while its poller is open. */
int nudge_timer_thread_join(struct nudge_worker *worker);
void nudge_timer_thread_leave(struct nudge_worker *worker);

/* Returns once the timer thread has ended any look at the worker's poller that it had begun. */
static inline void nudge_timer_thread_settle(struct nudge_worker *worker) {
  nudge_spin_lock(&worker->line.looking);
  nudge_spin_unlock(&worker->line.looking);
}

/* signals.c, for `nudge run`. The weak ones are null where there are no signals. */

enum { NUDGE_TIMER_MARK = 0x6e756467 };

static inline bool nudge_is_timer_signal(const siginfo_t *info) {
  return info->si_signo == SIGURG && info->si_code == SI_QUEUE &&
         info->si_errno == NUDGE_TIMER_MARK;
}

/* If `handler` is the runtime's for SIGURG, the action that it stands in front of. Else null. */
__attribute__((weak)) const struct nudge_kernel_action *
nudge_signal_displaced(sighandler_t handler);

/* For a signal's handler: has the thread go on as if at a probe, if it is outside system code. */
__attribute__((weak)) void nudge_signal_enter(siginfo_t *info, ucontext_t *context);

/* Whether that is where the runtime makes a system call for libc, after a signal has cut it short.
 */
__attribute__((weak)) bool nudge_is_repeating_call(uintptr_t pc);

/* flags.c */

/* After this, no flag is set in a thread block that had left its task before. */
void nudge_flags_settle(void);

#endif
