#include "task/signals.h"

#include "interrupt/fail.h"
#include "task/worker.h"

#include <inttypes.h>
#include <signal.h>

static struct sigaction earlier_action;

static void fail_if_in_guard(const nudge_task *task, const void *address) {
  if (task && task->block && (uintptr_t)address - (uintptr_t)task->block->guard < NUDGE_GUARD_BYTES)
    nudge_fail("stack overflow in task %" PRIu64 "%s%s%s, which runs the function at %p; "
               "nudge_config.stack_bytes is %zu",
               task->id, *task->name ? " (" : "", task->name, *task->name ? ")" : "",
               (void *)task->function, task->pool->stack_bytes);
}

static void on_fault(int number, siginfo_t *info, void *context) {
  const struct nudge_worker *worker = nudge_this_worker();
  bool is_fault = info->si_code > 0;
  if (worker && is_fault) {
    fail_if_in_guard(worker->current, info->si_addr);
    fail_if_in_guard(worker->leaver, info->si_addr);
  }
  sighandler_t earlier = earlier_action.sa_handler;
  if (earlier == SIG_IGN && !is_fault)
    return;
  if (earlier != SIG_DFL && earlier != SIG_IGN && !(earlier_action.sa_flags & SA_RESETHAND)) {
    earlier_action.sa_sigaction(number, info, context);
    return;
  }
  /* A fault happens again on the return. */
  sigaction(number, &earlier_action, NULL);
  if (!is_fault)
    (void)raise(number);
}

static void catch_overflow(void) {
  sigaction(SIGSEGV, NULL, &earlier_action);
  struct sigaction action = earlier_action;
  action.sa_sigaction = on_fault;
  action.sa_flags = (int)((action.sa_flags & ~SA_RESETHAND) | SA_SIGINFO | SA_ONSTACK);
  sigaction(SIGSEGV, &action, NULL);
}

/* Only once: a handler that the program sets later may pass faults on to this one. */
void nudge_signals_catch_overflow(void) {
  static bool caught;
  if (!caught)
    catch_overflow();
  caught = true;
}
