/* Moves an aarch64 kernel thread to another stack and thread block. See arch/switch.h. */

#define FRAME_BYTES 176

.macro kept pair
	\pair x19, x20, [sp, #16]
	\pair x21, x22, [sp, #32]
	\pair x23, x24, [sp, #48]
	\pair x25, x26, [sp, #64]
	\pair x27, x28, [sp, #80]
	\pair d8, d9, [sp, #96]
	\pair d10, d11, [sp, #112]
	\pair d12, d13, [sp, #128]
	\pair d14, d15, [sp, #144]
.endm

/* A write to FPCR stalls the core, and is rarely needed. */
.macro set_modes control, status
	mrs x9, fpcr
	cmp x9, \control
	b.eq 1f
	msr fpcr, \control
1:	msr fpsr, \status
.endm

	.text
	.globl nudge_arch_switch
	.hidden nudge_arch_switch
	.type nudge_arch_switch, %function
	.p2align 4
nudge_arch_switch:
	.cfi_startproc
	stp x29, x30, [sp, #-FRAME_BYTES]!
	.cfi_def_cfa_offset FRAME_BYTES
	.cfi_rel_offset x29, 0
	.cfi_rel_offset x30, 8
	kept stp
	.irp n, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28
	.cfi_rel_offset x\n, (\n - 17) * 8
	.endr
	mrs x10, fpcr
	mrs x11, fpsr
	stp x10, x11, [sp, #160]
	mov x9, sp
	str x9, [x0]
	mov x0, x2
.Lenter:
	ldp x2, x3, [x1]
	msr tpidr_el0, x3
	tbnz x2, #0, .Lbegin
	mov sp, x2
	ldp x10, x11, [sp, #160]
	set_modes x10, x11
	kept ldp
	ldp x29, x30, [sp], #FRAME_BYTES
	.cfi_def_cfa_offset 0
	.irp n, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30
	.cfi_restore x\n
	.endr
	ret

.Lbegin:
	.cfi_undefined x30
	sub sp, x2, #1
	set_modes xzr, xzr
	mov x29, xzr
	bl nudge_context_main
	mov x9, x0
	mov x0, x1
	mov x1, x9
	b .Lenter
	.cfi_endproc
	.size nudge_arch_switch, . - nudge_arch_switch

	.section .note.GNU-stack, "", %progbits
