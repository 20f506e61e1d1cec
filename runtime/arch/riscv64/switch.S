/* Moves a riscv64 kernel thread to another stack and thread block. See arch/switch.h. */

#define FRAME_BYTES 208
#define KEPT 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11

.macro kept move
	\move ra, 0(sp)
	.irp n, KEPT
	\move s\n, (\n + 2) * 8(sp)
	f\move fs\n, (\n + 14) * 8(sp)
	.endr
.endm

	.text
	.globl nudge_arch_switch
	.hidden nudge_arch_switch
	.type nudge_arch_switch, @function
	.p2align 2
nudge_arch_switch:
	.cfi_startproc
	addi sp, sp, -FRAME_BYTES
	.cfi_def_cfa_offset FRAME_BYTES
	kept sd
	.cfi_rel_offset ra, 0
	.irp n, KEPT
	.cfi_rel_offset s\n, (\n + 2) * 8
	.endr
	frcsr t0
	sd t0, 8(sp)
	sd sp, 0(a0)
	mv a0, a2
.Lenter:
	ld a2, 0(a1)
	ld tp, 8(a1)
	andi t0, a2, 1
	bnez t0, .Lbegin
	mv sp, a2
	ld t0, 8(sp)
	fscsr t0
	kept ld
	addi sp, sp, FRAME_BYTES
	.cfi_def_cfa_offset 0
	.cfi_restore ra
	.irp n, KEPT
	.cfi_restore s\n
	.endr
	ret

.Lbegin:
	.cfi_undefined ra
	addi sp, a2, -1
	fscsr zero
	li s0, 0
	call nudge_context_main
	mv t0, a0
	mv a0, a1
	mv a1, t0
	j .Lenter
	.cfi_endproc
	.size nudge_arch_switch, . - nudge_arch_switch

	.section .note.GNU-stack, "", @progbits
