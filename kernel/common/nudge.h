/* SPDX-License-Identifier: GPL-2.0-only */
/* What the riscv64 kernel and the x86-64 module share: grants, the device, and the interval. */
#ifndef NUDGE_KERNEL_NUDGE_H
#define NUDGE_KERNEL_NUDGE_H

#include <linux/percpu.h>
#include <linux/types.h>

#include "device.h"

struct vm_area_struct;

/* Whether the calling task's program has a grant. */
bool nudge_is_granted(void);

/* For the watchdog: takes the grant from the current task's program. Safe in any context. */
void nudge_take_back(void);

void nudge_drop_grants(void);

/* The watchdog acts on a program that has left an interrupt waiting for twice this long. */
u64 nudge_patience_ns(void);

int nudge_register_device(void);
void nudge_unregister_device(void);
bool nudge_device_is_registered(void);

/* One CPU's conversion from the interval to a budget. Only that CPU uses it, with interrupts off.
 */
struct nudge_pace {
  u64 polls;
  u64 hits;
  u64 budget;
  u64 interval_ns; /* The one that the budget stands for. */
  u32 rate;        /* Units of work in 1024 ns. */
  u8 doublings;    /* Of the interval, for the rate of hits. */
  bool disturbed;  /* Since `timed_from`, the CPU has done more than run probed code. */
  u64 timed_from;
  u64 timed_polls;
  u64 counted_from;
  u64 counted_hits;
};

/* Fits the budget to the settings. */
void nudge_pace_update(struct nudge_pace *pace);

/* Counts a hit, and adapts the interval. */
void nudge_pace_hit(struct nudge_pace *pace);

/* Adds the polls that a program reports, and corrects the budget by how far apart they came. */
void nudge_pace_report(struct nudge_pace *pace, u64 polls);

/* Appends a line with a column for each CPU, and returns the new length. */
int nudge_show_counter(char *page, int length, const char *name, u64 __percpu *counter);
int nudge_show_pace(char *page, struct nudge_pace __percpu *pace);

/* Each processor defines the rest. */

int nudge_arch_map(struct vm_area_struct *vma);

/* Returns 0, having masked interrupts for the caller, or else unmasks them. Interrupts are on. */
int nudge_arch_downcall(struct nudge_downcall *downcall, bool granted);

int nudge_arch_show_counters(char *page);

#endif
