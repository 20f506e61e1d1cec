/* SPDX-License-Identifier: GPL-2.0-only */
/* The state of a hart that polls. Others touch only `kicked`, and read the counters. */
#ifndef NUDGE_KERNEL_HART_H
#define NUDGE_KERNEL_HART_H

#include <asm/nudge.h>

#include "nudge.h"

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the assembly knows the offsets.
struct nudge_hart {
  struct nudge_pace pace;
  u64 deadline;          /* Of the next timer, by the `time` register. */
  unsigned long serving; /* The sources of the hit in progress. */
  int kicked;            /* Another hart has sent an interrupt, which a program cannot see. */
  bool late;             /* The hardware's timer is set past the deadline, as the watchdog. */
  bool warned;           /* It has fired once since the last hit. */
  bool wants_report;     /* Programs are to call down at their next poll. */

  u64 timer_hits;
  u64 software_hits;
  u64 external_hits;
  u64 kernel_traps;
  u64 polled_traps;
  u64 ordinary_traps;
  u64 sleeps;

  /* When the kernel's latest polls were made, in a ring. */
  struct {
    u64 count;
    u32 ring[1 << NUDGE_TIMES_BITS];
  } times __aligned(NUDGE_HART_TIMES);
};

DECLARE_PER_CPU(struct nudge_hart, nudge_harts);

/* A page that polled programs can read. */
extern struct nudge_slot nudge_slots[];

/* The sources that are polled: all of them, or none. */
extern unsigned long nudge_masked;

/* Serves what is pending as if it had interrupted the calling program. Interrupts must be off. */
void nudge_serve_program(void);

#endif
