// SPDX-License-Identifier: GPL-2.0-only
/*
 * Runs granted programs with interrupts off, on a stock x86-64 kernel.
 *
 * A downcall clears the interrupt flag in the caller's saved registers. The program polls the local
 * APIC's request registers, and calls down again on a hit. x86-64 can clear a request only by
 * dispatching it, so the interrupt fires then, as the system call enables interrupts.
 *
 * The flag is all the state that a task has. It is set again wherever it could escape or do harm:
 * in a task that is switched out, in a new child, and before a page fault, whose handler refuses a
 * context with interrupts off. The slot then loses its owner, so the next poll calls down.
 */
#include <linux/cpu.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/ptrace.h>
#include <linux/sched/task_stack.h>
#include <linux/tracepoint.h>
#include <linux/workqueue.h>

#include <asm/apic.h>

#include "mask.h"

enum {
  SLOTS = PAGE_SIZE / sizeof(struct nudge_slot),
  REGISTER_SPACING = 0x10,
  /* The first of the eight is for vectors that stand for exceptions. */
  FIRST_REQUESTS = APIC_IRR + REGISTER_SPACING,
  END_OF_REQUESTS = APIC_IRR + (APIC_ISR_NR * REGISTER_SPACING),
};

static struct nudge_slot *slots;
static unsigned long apic_frame;
static DEFINE_PER_CPU(struct nudge_pace, paces);

bool nudge_is_masked(unsigned int cpu) {
  return cpu < SLOTS && READ_ONCE(slots[cpu].owner);
}

void nudge_unmask(struct pt_regs *regs) {
  unsigned int cpu = raw_smp_processor_id();
  regs->flags |= X86_EFLAGS_IF;
  if (cpu < SLOTS)
    WRITE_ONCE(slots[cpu].owner, 0);
}

int nudge_arch_map(struct vm_area_struct *vma) {
  int error =
      remap_pfn_range(vma, vma->vm_start, PHYS_PFN(__pa(slots)), PAGE_SIZE, vma->vm_page_prot);
  if (error)
    return error;
  return io_remap_pfn_range(vma, vma->vm_start + PAGE_SIZE, apic_frame, PAGE_SIZE,
                            pgprot_noncached(vma->vm_page_prot));
}

int nudge_arch_downcall(struct nudge_downcall *downcall, bool granted) {
  struct pt_regs *regs = current_pt_regs();
  int error = granted ? 0 : -EPERM;
  local_irq_disable();
  unsigned int cpu = smp_processor_id();
  if (granted && (cpu == NUDGE_WATCHER_CPU || cpu >= SLOTS))
    error = -EAGAIN;
  if (error) {
    nudge_unmask(regs);
  } else {
    struct nudge_pace *pace = this_cpu_ptr(&paces);
    if (regs->flags & X86_EFLAGS_IF)
      pace->disturbed = true;
    else
      nudge_pace_hit(pace);
    nudge_pace_report(pace, downcall->polls);
    WRITE_ONCE(slots[cpu].budget, pace->budget);
    WRITE_ONCE(slots[cpu].owner, current->pid);
    regs->flags &= ~X86_EFLAGS_IF;
  }
  local_irq_enable();

  downcall->owner = current->pid;
  downcall->slot = cpu * sizeof *slots;
  downcall->pending = PAGE_SIZE + FIRST_REQUESTS;
  downcall->end = PAGE_SIZE + END_OF_REQUESTS;
  return error;
}

int nudge_arch_show_counters(char *page) {
  return nudge_show_pace(page, &paces);
}

static void on_switch(void *unused, bool preempt, struct task_struct *prev,
                      struct task_struct *next, unsigned int prev_state) {
  if (nudge_is_masked(smp_processor_id()))
    nudge_unmask(task_pt_regs(prev));
}

static void on_fork(void *unused, struct task_struct *parent, struct task_struct *child) {
  if (!(child->flags & PF_KTHREAD))
    task_pt_regs(child)->flags |= X86_EFLAGS_IF;
}

static void on_fault(void *unused, unsigned long address, struct pt_regs *regs,
                     unsigned long code) {
  if (!(regs->flags & X86_EFLAGS_IF))
    nudge_unmask(regs);
}

/* These tracepoints are not exported, but any can be found by name. */
static struct hook {
  const char *name;
  void *function;
  struct tracepoint *point;
} hooks[] = {
    {"sched_switch", on_switch},
    {"sched_process_fork", on_fork},
    {"page_fault_user", on_fault},
};

static void attach(struct tracepoint *point, void *unused) {
  for (struct hook *hook = hooks; hook < hooks + ARRAY_SIZE(hooks); hook++) {
    if (strcmp(point->name, hook->name) == 0 &&
        tracepoint_probe_register(point, hook->function, NULL) == 0)
      hook->point = point;
  }
}

static void detach_all(void) {
  for (struct hook *hook = hooks; hook < hooks + ARRAY_SIZE(hooks); hook++) {
    if (hook->point)
      tracepoint_probe_unregister(hook->point, hook->function, NULL);
  }
  tracepoint_synchronize_unregister();
}

static int refuse(const char *reason) {
  pr_err("nudge: %s\n", reason);
  return -ENODEV;
}

static int __init attach_all(void) {
  for_each_kernel_tracepoint(attach, NULL);
  for (struct hook *hook = hooks; hook < hooks + ARRAY_SIZE(hooks); hook++) {
    if (!hook->point)
      return refuse("the kernel lacks a tracepoint of the scheduler or of page faults");
  }
  return 0;
}

static int __init load(void) {
  u64 base;
  if (!boot_cpu_has(X86_FEATURE_APIC))
    return refuse("there is no local APIC");
  rdmsrl(MSR_IA32_APICBASE, base);
  if (base & X2APIC_ENABLE)
    return refuse("an x2APIC has no registers in memory; boot with nox2apic");
  if (num_online_cpus() < 2)
    return refuse("the watchdog needs a CPU of its own, and there is only one");
  apic_frame = PHYS_PFN(base & PHYSICAL_PAGE_MASK);
  slots = (struct nudge_slot *)get_zeroed_page(GFP_KERNEL);
  if (!slots)
    return -ENOMEM;

  int error = attach_all();
  if (!error)
    error = nudge_start_watchdog();
  if (!error) {
    error = nudge_register_device();
    if (!error)
      return 0;
    nudge_stop_watchdog();
  }
  detach_all();
  free_page((unsigned long)slots);
  return error;
}

static long do_nothing(void *unused) {
  return 0;
}

static void __exit unload(void) {
  nudge_unregister_device();
  /* A program may have let go of the device and still be masked. Switching it out ends that. */
  unsigned int cpu;
  cpus_read_lock();
  for_each_online_cpu(cpu) {
    work_on_cpu((int)cpu, do_nothing, NULL);
  }
  cpus_read_unlock();
  nudge_stop_watchdog();
  detach_all();
  free_page((unsigned long)slots);
}

module_init(load);
module_exit(unload);
MODULE_DESCRIPTION("Run programs that poll for interrupts with interrupts off");
MODULE_LICENSE("GPL");
