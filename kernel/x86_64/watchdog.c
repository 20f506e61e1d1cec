// SPDX-License-Identifier: GPL-2.0-only
/*
 * Takes interrupts back from a program that stops polling.
 *
 * Only an NMI reaches such a program, and a virtual machine may have no counter to raise one. So
 * one CPU watches the others. It sends each masked one an ordinary interrupt, and if that has not
 * been served two rounds later, an NMI.
 */
#include <linux/hrtimer.h>
#include <linux/smp.h>

#include <asm/apic.h>
#include <asm/nmi.h>

#include "mask.h"

struct watched {
  call_single_data_t call;
  atomic_t rounds; /* For which the call has waited, or 0. */
  atomic_t nmi_sent;
};

static DEFINE_PER_CPU(struct watched, watched);
static struct hrtimer timer;

static void answer(void *unused) {
  atomic_set(this_cpu_ptr(&watched.rounds), 0);
}

static int on_nmi(unsigned int kind, struct pt_regs *regs) {
  struct watched *self = this_cpu_ptr(&watched);
  if (!atomic_xchg(&self->nmi_sent, 0))
    return NMI_DONE;
  if (atomic_read(&self->rounds) && user_mode(regs) && !(regs->flags & X86_EFLAGS_IF)) {
    nudge_take_back();
    nudge_unmask(regs);
  }
  return NMI_HANDLED;
}

static void watch(unsigned int cpu) {
  struct watched *other = per_cpu_ptr(&watched, cpu);
  int rounds = atomic_fetch_inc(&other->rounds);
  if (rounds == 0 && smp_call_function_single_async((int)cpu, &other->call))
    atomic_set(&other->rounds, 0);
  else if (rounds >= 2 && !atomic_xchg(&other->nmi_sent, 1))
    apic->send_IPI_mask(cpumask_of(cpu), NMI_VECTOR);
}

static enum hrtimer_restart go_round(struct hrtimer *unused) {
  unsigned int cpu;
  for_each_online_cpu(cpu) {
    if (nudge_is_masked(cpu))
      watch(cpu);
  }
  hrtimer_forward_now(&timer, ns_to_ktime(nudge_patience_ns()));
  return HRTIMER_RESTART;
}

static void start_timer(void *unused) {
  hrtimer_start(&timer, 0, HRTIMER_MODE_REL_PINNED_HARD);
}

int nudge_start_watchdog(void) {
  unsigned int cpu;
  for_each_possible_cpu(cpu) {
    INIT_CSD(per_cpu_ptr(&watched.call, cpu), answer, NULL);
  }
  int error = register_nmi_handler(NMI_LOCAL, on_nmi, 0, "nudge");
  if (error)
    return error;
  hrtimer_init(&timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
  timer.function = go_round;
  return smp_call_function_single(NUDGE_WATCHER_CPU, start_timer, NULL, true);
}

void nudge_stop_watchdog(void) {
  hrtimer_cancel(&timer);
  on_each_cpu(answer, NULL, true); /* It comes after the calls in flight. */
  unregister_nmi_handler(NMI_LOCAL, "nudge");
}
