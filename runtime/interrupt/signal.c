/*
 * The program's signal handlers. A signal may interrupt libc, so no nudge handler may run in one.
 *
 * The compiler sends registration here, and the kernel gets a relay that suspends interrupts around
 * the program's function. Each of the two signatures has its own relay and table, so that a signal
 * that races with a change finds a function of the kind that the kernel's flags promise.
 */
#include "interrupt/fail.h"
#include "interrupt/thread.h"

#include <signal.h>
#include <unwind.h>

typedef void (*info_handler)(int, siginfo_t *, void *);

/* The lock that the kernel takes on the actions orders a store here before its signal. */
static _Atomic(sighandler_t) plain_handlers[NSIG];
static _Atomic(info_handler) info_handlers[NSIG];

__attribute__((used)) static _Unwind_Reason_Code resume_on_unwinding(int version,
                                                                     _Unwind_Action actions) {
  (void)version;
  if (actions & _UA_CLEANUP_PHASE)
    nudge_resume(NUDGE_HELD_SIGNAL);
  return _URC_CONTINUE_UNWIND;
}

__attribute__((noinline)) static void relay(info_handler handler, int number, siginfo_t *info,
                                            void *context) {
  NUDGE_ON_UNWIND(resume_on_unwinding);
  /* The signal may have landed inside nudge_suspend() or nudge_resume(), which need these back. */
  bool was_suspended = nudge_is_suspended();
  int64_t budget = nudge_self.abi.budget;
  int64_t parked = nudge_self.parked;
  nudge_suspend(NUDGE_HELD_SIGNAL);
  handler(number, info, context);
  nudge_resume(NUDGE_HELD_SIGNAL);
  nudge_signal_fence();
  if (was_suspended)
    nudge_self.abi.budget = budget;
  else
    nudge_self.parked = parked;
}

/* The kernel passes all three arguments to either kind, and some programs count on it. */
static void relay_plain(int number, siginfo_t *info, void *context) {
  relay((info_handler)(void (*)(void))plain_handlers[number], number, info, context);
}

static void relay_info(int number, siginfo_t *info, void *context) {
  relay(info_handlers[number], number, info, context);
}

/* What the tables held for a signal, before a change. */
struct registration {
  sighandler_t plain;
  info_handler info;
};

static sighandler_t as_plain(info_handler handler) {
  return (sighandler_t)(void (*)(void))handler;
}

static bool is_signal(int number) {
  return number > 0 && number < NSIG;
}

static struct registration registration(int number) {
  return is_signal(number) ? (struct registration){plain_handlers[number], info_handlers[number]}
                           : (struct registration){0};
}

/*
 * A relay comes back to us when code without probes was told of it, or when the program defines its
 * own signal() on top of sigaction(). In that case the outer call does the unwrapping.
 */
static bool is_relay(sighandler_t handler) {
  return handler == as_plain(relay_plain) || handler == as_plain(relay_info);
}

static bool needs_relay(int number, sighandler_t handler) {
  return is_signal(number) && handler != SIG_DFL && handler != SIG_IGN && handler != SIG_ERR &&
         handler != SIG_HOLD && !is_relay(handler);
}

/* What the program registered, given what the kernel had. */
static sighandler_t unwrap(sighandler_t handler, struct registration before) {
  if (handler == as_plain(relay_plain))
    return before.plain;
  return handler == as_plain(relay_info) ? as_plain(before.info) : handler;
}

static sighandler_t install(sighandler_t (*set)(int, sighandler_t), int number,
                            sighandler_t handler) {
  struct registration before = registration(number);
  if (needs_relay(number, handler)) {
    plain_handlers[number] = handler;
    handler = as_plain(relay_plain);
  }
  return unwrap(set(number, handler), before);
}

NUDGE_EXPORT sighandler_t NUDGE_ABI(signal)(int number, sighandler_t handler) {
  return install(signal, number, handler);
}

NUDGE_EXPORT sighandler_t NUDGE_ABI(sysv_signal)(int number, sighandler_t handler) {
  return install(sysv_signal, number, handler);
}

NUDGE_EXPORT sighandler_t NUDGE_ABI(sigset)(int number, sighandler_t handler) {
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  return install(sigset, number, handler);
#pragma GCC diagnostic pop
}

NUDGE_EXPORT int NUDGE_ABI(sigaction)(int number, const struct sigaction *action,
                                      struct sigaction *old) {
  if (action && is_relay(action->sa_handler))
    return sigaction(number, action, old);
  struct registration before = registration(number);
  struct sigaction relayed;
  if (action && needs_relay(number, action->sa_handler)) {
    relayed = *action;
    if (action->sa_flags & SA_SIGINFO) {
      info_handlers[number] = action->sa_sigaction;
      relayed.sa_sigaction = relay_info;
    } else {
      plain_handlers[number] = action->sa_handler;
      relayed.sa_sigaction = relay_plain;
    }
    action = &relayed;
  }
  int result = sigaction(number, action, old);
  if (result == 0 && old)
    old->sa_handler = unwrap(old->sa_handler, before);
  return result;
}

/* A longjmp has left scopes that held interrupts off. `held` is what it was at the setjmp. */
NUDGE_EXPORT void NUDGE_ABI(landed)(uint32_t held) {
  uint32_t left = nudge_self.abi.held - held;
  /* A signal's handler may jump anywhere: it cannot know that it interrupted one of ours. */
  if ((left & ~(NUDGE_HELD_SIGNAL - 1)) == NUDGE_HELD_HANDLER)
    nudge_fail("a handler jumped out with longjmp; a handler must return");
  if (nudge_is_suspended())
    nudge_resume(left);
  else
    nudge_self.abi.held = held;
}
