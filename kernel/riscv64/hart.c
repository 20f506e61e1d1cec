// SPDX-License-Identifier: GPL-2.0-only
/*
 * Interrupts without traps.
 *
 * The sources are masked in `sie`, and sstatus.SIE keeps its meaning: while it is clear, nothing is
 * delivered. A poll that finds it set and a source pending does what a trap would have done at that
 * instruction. So drivers, locks and softirqs need no change.
 *
 * A program cannot read `sip`. Its slot shows it the timer's deadline, and a hart that sends it an
 * interrupt clears the slot's owner.
 */
#include <linux/entry-common.h>
#include <linux/irq.h>
#include <linux/moduleparam.h>
#include <linux/smp.h>

#include <asm/asm-prototypes.h>
#include <asm/cpufeature.h>
#include <asm/delay.h>
#include <asm/irq_stack.h>
#include <asm/sbi.h>
#include <asm/stacktrace.h>

#include "hart.h"

static_assert(offsetof(struct nudge_hart, pace.polls) == NUDGE_HART_POLLS);
static_assert(offsetof(struct nudge_hart, pace.budget) == NUDGE_HART_BUDGET);
static_assert(offsetof(struct nudge_hart, deadline) == NUDGE_HART_DEADLINE);
static_assert(offsetof(struct nudge_hart, times) == NUDGE_HART_TIMES);
static_assert(NR_CPUS * sizeof(struct nudge_slot) <= PAGE_SIZE);

/* For the assembly. */
asmlinkage void nudge_hit(unsigned long address);
asmlinkage void nudge_trap(struct pt_regs *regs);

unsigned long nudge_masked = NUDGE_SOURCES;
DEFINE_PER_CPU(struct nudge_hart, nudge_harts) = {.deadline = U64_MAX};
struct nudge_slot nudge_slots[PAGE_SIZE / sizeof(struct nudge_slot)] __page_aligned_bss;

static __always_inline struct nudge_hart *this_hart(void) {
  return current_thread_info()->nudge_hart;
}

static struct nudge_slot *this_slot(void) {
  return &nudge_slots[smp_processor_id()];
}

static __always_inline void set_budget(unsigned long budget) {
  asm volatile("mv gp, %0" : : "r"(budget));
}

static void write_timer(u64 time) {
  if (riscv_has_extension_unlikely(RISCV_ISA_EXT_SSTC))
    csr_write(CSR_STIMECMP, time);
  else
    sbi_set_timer(time);
}

static u64 with_patience(u64 time) {
  u64 ticks = nudge_patience_ns() / NSEC_PER_USEC * riscv_timebase / USEC_PER_SEC;
  return time > U64_MAX - ticks ? U64_MAX : time + ticks;
}

void nudge_set_timer(unsigned long deadline) {
  /* A hart that is starting has not been through nudge_unmask() yet. */
  struct nudge_hart *hart = this_cpu_ptr(&nudge_harts);
  hart->deadline = deadline;
  WRITE_ONCE(this_slot()->deadline, deadline);
  write_timer(hart->late ? with_patience(deadline) : deadline);
}

static void set_late(struct nudge_hart *hart, bool late) {
  if (hart->late != late) {
    hart->late = late;
    nudge_set_timer(hart->deadline);
  }
}

/* Readies the slot and the timer for a task that is to run in user mode. */
static void prepare_for(struct nudge_hart *hart, const struct task_struct *task) {
  struct nudge_slot *slot = this_slot();
  bool polled = task->thread_info.nudge_polled && READ_ONCE(nudge_masked);
  set_late(hart, polled);
  hart->pace.disturbed |= !polled;
  WRITE_ONCE(slot->budget, hart->pace.budget);
  WRITE_ONCE(slot->owner, polled && !hart->wants_report ? task->pid : 0);
  smp_mb(); /* Either nudge_kick() clears the new owner, or this sees the kick. */
  if (READ_ONCE(hart->kicked))
    WRITE_ONCE(slot->owner, 0);
}

void nudge_kick(unsigned int cpu) {
  xchg(&per_cpu(nudge_harts, cpu).kicked, 1);
  WRITE_ONCE(nudge_slots[cpu].owner, 0);
}

void nudge_switch_to(struct task_struct *next) {
  struct nudge_hart *hart = this_hart();
  next->thread_info.nudge_hart = hart;
  /* A kernel thread polls the deadline, and is content with either timer. */
  if (!(next->flags & PF_KTHREAD))
    prepare_for(hart, next);
  else /* The owner may run next on another hart, and must then find that this slot is not its. */
    WRITE_ONCE(this_slot()->owner, 0);
}

void nudge_set_polled(bool polled) {
  unsigned long flags;
  local_irq_save(flags);
  current_thread_info()->nudge_polled = polled ? IE_TIE : 0;
  prepare_for(this_hart(), current);
  local_irq_restore(flags);
}

/* With AIA, the kernel finds its interrupts in a register that shows only unmasked ones. */
static bool can_poll(void) {
  return !riscv_isa_extension_available(NULL, SxAIA);
}

unsigned long nudge_unmask(unsigned long bit) {
  struct nudge_hart *hart = this_cpu_ptr(&nudge_harts);
  current_thread_info()->nudge_hart = hart;
  nudge_pace_update(&hart->pace);
  set_budget(NUDGE_OWED); /* The firmware may have left anything there. */
  if (nudge_masked && !can_poll()) {
    pr_warn("nudge: delivery is by hardware, since polling does not support AIA\n");
    nudge_masked = 0;
  }
  return bit & ~nudge_masked;
}

/* wfi ends for a source that is set in `sie`, though interrupts are disabled. */
void __cpuidle nudge_wait_for_interrupt(void) {
  struct nudge_hart *hart = this_hart();
  set_late(hart, false);
  hart->pace.disturbed = true;
  hart->sleeps++;
  unsigned long enabled = csr_read_set(CSR_IE, NUDGE_SOURCES);
  wait_for_interrupt();
  csr_write(CSR_IE, enabled);
  set_budget(NUDGE_OWED);
}

static void dispatch_one(struct pt_regs *regs, unsigned long cause, u64 *counter) {
  if (this_hart()->serving & BIT(cause)) {
    (*counter)++;
    regs->cause = CAUSE_IRQ_FLAG | cause;
    handle_arch_irq(regs);
  }
}

/* In the hardware's order of priority. */
static void dispatch(struct pt_regs *regs) {
  struct nudge_hart *hart = this_hart();
  irq_enter_rcu();
  struct pt_regs *outer = set_irq_regs(regs);
  dispatch_one(regs, RV_IRQ_EXT, &hart->external_hits);
  dispatch_one(regs, RV_IRQ_SOFT, &hart->software_hits);
  dispatch_one(regs, RV_IRQ_TIMER, &hart->timer_hits);
  set_irq_regs(outer);
  hart->warned = false;
  nudge_pace_hit(&hart->pace);
  irq_exit_rcu();
}

static __always_inline unsigned long take_pending(struct nudge_hart *hart) {
  unsigned long pending = csr_read(CSR_IP) & (IE_SIE | IE_EIE);
  if (READ_ONCE(hart->kicked) && xchg(&hart->kicked, 0))
    pending |= IE_SIE;
  if (get_cycles64() >= hart->deadline)
    pending |= IE_TIE;
  return pending & ~csr_read(CSR_IE);
}

/* Interrupts are off. `mode` is what handlers see as interrupted, and what a tick is charged to. */
static noinstr void serve(unsigned long address, unsigned long mode) {
  struct nudge_hart *hart = this_hart();
  hart->serving = take_pending(hart);
  if (!hart->serving)
    return;
  struct pt_regs regs = {
      .epc = address,
      .sp = current_stack_pointer,
      .s0 = (unsigned long)__builtin_frame_address(0),
      .status = SR_PIE | SR_PP,
  };
  irqentry_state_t state = irqentry_enter(&regs);
  regs.status = SR_PIE | mode;
  if (IS_ENABLED(CONFIG_IRQ_STACKS) && on_thread_stack())
    call_on_irq_stack(&regs, dispatch);
  else
    dispatch(&regs);
  regs.status = SR_PIE | SR_PP;
  irqentry_exit(&regs, state);
}

/*
 * A program reports its polls in a downcall, and has no cause for one while the kernel takes every
 * hit. If it has not answered the last request, it has made no poll, and the count is complete.
 */
static void ask_for_report(struct nudge_hart *hart) {
  if (hart->wants_report && current_thread_info()->nudge_polled)
    nudge_pace_report(&hart->pace, 0);
  hart->wants_report = true;
  WRITE_ONCE(this_slot()->owner, 0);
}

/* This has no probes and leaves a whole budget, so hits cannot nest without end. */
asmlinkage noinstr void nudge_hit(unsigned long address) {
  local_irq_disable();
  serve(address, SR_PP);
  /* This hit has put the watchdog off, and the program may never call down again. */
  if (current_thread_info()->nudge_polled && !nudge_is_granted())
    nudge_set_polled(false);
  ask_for_report(this_hart());
  set_budget(this_hart()->pace.budget);
  local_irq_enable();
}

void nudge_serve_program(void) {
  serve(current_pt_regs()->epc, 0);
}

/* The first time, the program may not have had the processor: a virtual machine can stall. */
static void run_watchdog(struct nudge_hart *hart) {
  if (!hart->warned) {
    hart->warned = true;
    write_timer(with_patience(get_cycles64()));
    return;
  }
  hart->warned = false;
  nudge_take_back();
  nudge_set_polled(false);
}

asmlinkage noinstr void nudge_trap(struct pt_regs *regs) {
  struct nudge_hart *hart = this_hart();
  if (!user_mode(regs)) {
    hart->kernel_traps++;
  } else if (!hart->late) {
    hart->ordinary_traps++;
  } else {
    hart->polled_traps++;
    if (regs->cause == (CAUSE_IRQ_FLAG | RV_IRQ_TIMER)) {
      /* The timer waits. It is for the program to find, or traps again once that is unmasked. */
      irqentry_enter_from_user_mode(regs);
      run_watchdog(hart);
      irqentry_exit_to_user_mode(regs);
      return;
    }
  }
  do_irq(regs);
}

static void apply_delivery(void *unused) {
  csr_write(CSR_IE, (csr_read(CSR_IE) | NUDGE_SOURCES) & ~nudge_masked);
  prepare_for(this_hart(), current);
}

static int set_delivery(const char *text, const struct kernel_param *parameter) {
  bool polled = sysfs_streq(text, "polled");
  if (!polled && !sysfs_streq(text, "hardware"))
    return -EINVAL;
  if (polled && !can_poll())
    return -EOPNOTSUPP;
  WRITE_ONCE(nudge_masked, polled ? NUDGE_SOURCES : 0);
  if (!early_boot_irqs_disabled)
    on_each_cpu(apply_delivery, NULL, true);
  return 0;
}

static int get_delivery(char *page, const struct kernel_param *parameter) {
  return sysfs_emit(page, "%s\n", nudge_masked ? "polled" : "hardware");
}

module_param_call(delivery, set_delivery, get_delivery, NULL, 0644);
