/* SPDX-License-Identifier: GPL-2.0-only */
/* What the two halves of the x86-64 module know of each other. */
#ifndef NUDGE_KERNEL_MASK_H
#define NUDGE_KERNEL_MASK_H

#include "nudge.h"

/* Runs the watchdog, and so never runs a program with interrupts off. It cannot go offline. */
#define NUDGE_WATCHER_CPU 0

struct pt_regs;

/* Whether the CPU may be running a program with interrupts off. */
bool nudge_is_masked(unsigned int cpu);

/* Gives interrupts back to the current task, whose user registers these are. Safe in an NMI. */
void nudge_unmask(struct pt_regs *regs);

int nudge_start_watchdog(void);
void nudge_stop_watchdog(void);

#endif
