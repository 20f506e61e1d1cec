/* SPDX-License-Identifier: GPL-2.0-only */
/* What linux.patch adds to the kernel's assembly. It goes in the tree as <asm/nudge.inc>. */
#include <asm/nudge.h>

/* On a trap, with `status` as it was. From a program: mask all, and trust gp only up to a budget. */
.macro nudge_enter status
#ifdef CONFIG_NUDGE_POLL
	andi t0, \status, SR_SPP
	bnez t0, .Lentered\@
	ld t0, nudge_masked
	csrc CSR_IE, t0
	ld t0, TASK_TI_NUDGE_HART(tp)
	ld t0, NUDGE_HART_BUDGET(t0)
	bltu gp, t0, .Lentered\@
	mv gp, t0
.Lentered\@:
#endif
.endm

/*
 * Before the return. An ordinary program gets every interrupt. A polled one gets only the timer,
 * which is set late as its watchdog, and like the kernel goes on with the budget that is left.
 */
.macro nudge_leave to_kernel
#ifdef CONFIG_NUDGE_POLL
	bnez \to_kernel, .Lcarry\@
	lw t0, TASK_TI_NUDGE_POLLED(tp)
	bnez t0, .Lpolled\@
	li t0, NUDGE_SOURCES
	csrs CSR_IE, t0
	j .Lleft\@
.Lpolled\@:
	csrs CSR_IE, t0
.Lcarry\@:
	srli t0, gp, 32
	beqz t0, .Lstore\@
	li gp, 0
.Lstore\@:
	sd gp, PT_GP(sp)
.Lleft\@:
#endif
.endm

/* Charges for a routine that moves `bytes`, a unit for each 2^`shift`. The next probe tests. */
.macro nudge_charge bytes, shift
#ifdef CONFIG_NUDGE_POLL
	srli t0, \bytes, \shift
	sub gp, gp, t0
#endif
.endm
