/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * All that linux.patch adds to the rest of the kernel. It goes in the tree as <asm/nudge.h>.
 *
 * gp holds the budget of the hart, as it holds the shadow call stack in other configurations. The
 * entry code lets it run on through a polled program and back.
 *
 * A budget may run out with interrupts disabled, and a loop may have all its probes in such places.
 * The stub then sets gp to NUDGE_OWED, which silences the probes, and enabling interrupts polls.
 */
#ifndef _ASM_RISCV_NUDGE_H
#define _ASM_RISCV_NUDGE_H

#include <asm/csr.h>

#define NUDGE_OWED (_AC(1, UL) << 62)
#define NUDGE_SOURCES (IE_SIE | IE_TIE | IE_EIE)

/* Places in struct nudge_hart. */
#define NUDGE_HART_POLLS 0
#define NUDGE_HART_BUDGET 16
#define NUDGE_HART_DEADLINE 72
#define NUDGE_HART_TIMES 256
#define NUDGE_TIMES_BITS 12

#ifndef __ASSEMBLY__
#ifdef CONFIG_NUDGE_POLL
struct task_struct;

void nudge_switch_to(struct task_struct *next);
void nudge_set_polled(_Bool polled);
void nudge_set_timer(unsigned long deadline);
void nudge_kick(unsigned int cpu);
void nudge_wait_for_interrupt(void);

/* Called as a hart enables a source. Returns the bit, if it is to be set in `sie`. */
unsigned long nudge_unmask(unsigned long bit);

#define nudge_start_ordinary(child) ((child)->thread_info.nudge_polled = 0)
#define NUDGE_CALL_STUB(condition)                                                                 \
  asm volatile(condition "call t0, __nudge_v1_probe_kernel\n.Lpolled%=:" ::                        \
                   : "t0", "t1", "t2", "t3", "memory")
#define nudge_poll() NUDGE_CALL_STUB("")
#define nudge_poll_if_owed() NUDGE_CALL_STUB("srli t0, gp, 32\nbeqz t0, .Lpolled%=\n")
#else
#define nudge_switch_to(next)
#define nudge_set_timer(deadline)
#define nudge_kick(cpu)
#define nudge_wait_for_interrupt() wait_for_interrupt()
#define nudge_unmask(bit) (bit)
#define nudge_start_ordinary(child)
#define nudge_set_polled(polled)
#define nudge_poll()
#define nudge_poll_if_owed()
#endif
#endif

#endif
