/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The stub that the kernel's probes call. It returns through t0, and may lose t1 to t3.
 *
 * With interrupts disabled it touches no memory, so it is safe before the MMU is on.
 */
#include <linux/export.h>
#include <linux/linkage.h>

#include <asm/asm-offsets.h>
#include <asm/nudge.h>

.macro scratch move
	.irp n, 0, 1, 2, 3, 4, 5, 6, 7
	\move a\n, \n * 8(sp)
	.endr
	.irp n, 4, 5, 6
	\move t\n, (\n + 4) * 8(sp)
	.endr
	\move ra, 88(sp)
	\move s0, 96(sp)
	\move t0, 104(sp)
.endm

	.section .noinstr.text, "ax"
SYM_CODE_START(__nudge_v1_probe_kernel)
	csrr t1, CSR_STATUS
	andi t1, t1, SR_IE
	beqz t1, .Lowe

	ld t1, TASK_TI_NUDGE_HART(tp)
	ld t2, NUDGE_HART_POLLS(t1)
	addi t2, t2, 1
	sd t2, NUDGE_HART_POLLS(t1)
	ld t2, NUDGE_HART_TIMES(t1)
	addi t2, t2, 1
	sd t2, NUDGE_HART_TIMES(t1)
	slli t2, t2, 64 - NUDGE_TIMES_BITS
	srli t2, t2, 62 - NUDGE_TIMES_BITS
	add t2, t2, t1
	csrr t3, CSR_TIME
	sw t3, NUDGE_HART_TIMES + 8(t2)

	ld gp, NUDGE_HART_BUDGET(t1)
	ld t2, NUDGE_HART_DEADLINE(t1)
	bgeu t3, t2, .Lhit
	csrr t2, CSR_IP
	andi t2, t2, IE_SIE | IE_EIE
	bnez t2, .Lhit
	jr t0

.Lowe:
	li gp, NUDGE_OWED
	jr t0

	/* s0 and t0 form a frame record, so that a backtrace passes through. */
.Lhit:
	addi sp, sp, -112
	scratch sd
	addi s0, sp, 112
	mv a0, t0
	call nudge_hit
	scratch ld
	addi sp, sp, 112
	jr t0
SYM_CODE_END(__nudge_v1_probe_kernel)
EXPORT_SYMBOL(__nudge_v1_probe_kernel)
