// SPDX-License-Identifier: GPL-2.0-only
/*
 * What programs see on riscv64: the device's mapping, the counters and the times of polls.
 *
 * The mapping has the PLIC's pages of pending and enable bits, which a read does not change. The
 * paper maps the claim register instead, through which a program could take any device's interrupt.
 */
#include <linux/io.h>
#include <linux/mm.h>
#include <linux/of_address.h>
#include <linux/of_irq.h>
#include <linux/proc_fs.h>

#include "hart.h"

/* These two pages of the PLIC have the same places in the mapping. */
enum { PENDING = 0x1000, ENABLED = 0x2000, CONTEXT_BYTES = 0x80 };

static phys_addr_t plic;
static void __iomem *enable_page;
static u32 pending_bytes;
static u32 enabled[NR_CPUS]; /* 0 for a hart whose bits lie beyond the mapping. */

int nudge_arch_map(struct vm_area_struct *vma) {
  int error = remap_pfn_range(vma, vma->vm_start, PHYS_PFN(__pa_symbol(nudge_slots)), PAGE_SIZE,
                              vma->vm_page_prot);
  if (error)
    return error;
  return io_remap_pfn_range(vma, vma->vm_start + PENDING, PHYS_PFN(plic + PENDING),
                            NUDGE_DEVICE_BYTES - PENDING, pgprot_noncached(vma->vm_page_prot));
}

/*
 * Each word costs every poll a read of the device, so those past the hart's last source are left
 * out. A source that is enabled later is seen from the next downcall, which a tick brings about.
 */
static u32 bytes_in_use(unsigned int cpu) {
  const void __iomem *words = enable_page + (enabled[cpu] - ENABLED);
  u32 bytes = pending_bytes;
  while (bytes > sizeof(u32) && !readl_relaxed(words + bytes - sizeof(u32)))
    bytes -= sizeof(u32);
  return bytes;
}

int nudge_arch_downcall(struct nudge_downcall *downcall, bool granted) {
  local_irq_disable();
  nudge_serve_program();
  unsigned int cpu = smp_processor_id();
  int error = granted ? 0 : -EPERM;
  if (granted && !(enabled[cpu] && READ_ONCE(nudge_masked)))
    error = -EAGAIN;
  if (!error)
    nudge_pace_report(this_cpu_ptr(&nudge_harts.pace), downcall->polls);
  this_cpu_write(nudge_harts.wants_report, false);
  nudge_set_polled(!error);
  local_irq_enable();
  if (error)
    return error;

  downcall->owner = current->pid;
  downcall->slot = cpu * sizeof(struct nudge_slot);
  downcall->pending = PENDING;
  downcall->end = PENDING + bytes_in_use(cpu);
  downcall->enabled = enabled[cpu];
  return 0;
}

int nudge_arch_show_counters(char *page) {
  int length = nudge_show_pace(page, &nudge_harts.pace);
#define SHOW(name) length = nudge_show_counter(page, length, #name, &nudge_harts.name)
  SHOW(timer_hits);
  SHOW(software_hits);
  SHOW(external_hits);
  SHOW(kernel_traps);
  SHOW(polled_traps);
  SHOW(ordinary_traps);
  SHOW(sleeps);
  return length;
}

static ssize_t read_times(struct file *file, char __user *to, size_t bytes, loff_t *offset) {
  const struct nudge_hart *hart = raw_cpu_ptr(&nudge_harts);
  return simple_read_from_buffer(to, bytes, offset, hart->times.ring, sizeof hart->times.ring);
}

static const struct proc_ops times_operations = {.proc_read = read_times};

static void __init find_contexts(struct device_node *node) {
  struct of_phandle_args parent;
  for (int context = 0; context < PAGE_SIZE / CONTEXT_BYTES; context++) {
    unsigned long hart;
    if (of_irq_parse_one(node, context, &parent) || parent.args[0] != RV_IRQ_EXT ||
        riscv_of_parent_hartid(parent.np, &hart))
      continue;
    int cpu = riscv_hartid_to_cpuid(hart);
    if (cpu >= 0)
      enabled[cpu] = ENABLED + (context * CONTEXT_BYTES);
  }
}

static int __init start(void) {
  static const struct of_device_id kinds[] __initconst = {
      {.compatible = "sifive,plic-1.0.0"}, {.compatible = "riscv,plic0"}, {}};
  proc_create("nudge_poll_times", 0400, NULL, &times_operations);

  struct device_node *node __free(device_node) = of_find_matching_node(NULL, kinds);
  struct resource registers;
  u32 last_source;
  if (!node || of_address_to_resource(node, 0, &registers) || !PAGE_ALIGNED(registers.start) ||
      of_property_read_u32(node, "riscv,ndev", &last_source)) {
    pr_warn("nudge: programs cannot poll, since there is no PLIC to show them\n");
    return -ENODEV;
  }
  plic = registers.start;
  enable_page = ioremap(plic + ENABLED, PAGE_SIZE);
  if (!enable_page)
    return -ENOMEM;
  pending_bytes = ((last_source / 32) + 1) * sizeof(u32);
  find_contexts(node);
  return nudge_register_device();
}

device_initcall(start);
