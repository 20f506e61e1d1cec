/*
 * The stubs that aarch64 probes call.
 *
 * Each saves the integer registers and asks nudge_poll(), which uses no others, whether anything
 * is due. Only then does it save the rest. The compiler picks the stub that covers what the probed
 * function can have live.
 */
#include "abi.h"

	.arch_extension sve

#define FRAME_BYTES 160
#define VECTORS 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, \
	23, 24, 25, 26, 27, 28, 29, 30, 31
#define PREDICATES 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15

.macro scratch pair, single
	\pair x0, x1, [x29, #16]
	\pair x2, x3, [x29, #32]
	\pair x4, x5, [x29, #48]
	\pair x6, x7, [x29, #64]
	\pair x8, x9, [x29, #80]
	\pair x10, x11, [x29, #96]
	\pair x12, x13, [x29, #112]
	\pair x14, x15, [x29, #128]
	\single x18, [x29, #144]
.endm

.macro stub name
	.globl \name
	.type \name, %function
	.p2align 4
\name:
	.cfi_startproc
	hint #34 /* bti c */
	stp x29, x30, [sp, #-FRAME_BYTES]!
	.cfi_def_cfa_offset FRAME_BYTES
	.cfi_offset x29, -FRAME_BYTES
	.cfi_offset x30, -FRAME_BYTES + 8
	mov x29, sp
	.cfi_def_cfa_register x29
	scratch stp, str
	bl nudge_poll
	tbz w0, #0, 9f
.endm

.macro end_stub name
9:	scratch ldp, ldr
	mov sp, x29
	.cfi_def_cfa_register sp
	ldp x29, x30, [sp], #FRAME_BYTES
	.cfi_def_cfa_offset 0
	.cfi_restore x29
	.cfi_restore x30
	ret
	.cfi_endproc
	.size \name, . - \name
.endm

.macro deliver_under_neon
	sub sp, sp, #512
	.irp n, VECTORS
	str q\n, [sp, #\n * 16]
	.endr
	bl nudge_deliver
	.irp n, VECTORS
	ldr q\n, [sp, #\n * 16]
	.endr
.endm

/* From the stack pointer up: 16 predicates and FFR in the room of 3 vectors, then 32 vectors. */
.macro sve move
	.irp n, PREDICATES
	\move p\n, [sp, #\n, mul vl]
	.endr
	.irp n, VECTORS
	\move z\n, [sp, #\n + 3, mul vl]
	.endr
.endm

	.text

stub NUDGE_ABI(probe_neon)
	deliver_under_neon
end_stub NUDGE_ABI(probe_neon)

stub NUDGE_ABI(probe_all)
	adrp x0, nudge_has_sve
	ldr w0, [x0, :lo12:nudge_has_sve]
	cbnz w0, 1f
	deliver_under_neon
	b 9f
1:	addvl sp, sp, #-32
	addvl sp, sp, #-3
	sve str
	rdffr p0.b
	str p0, [sp, #16, mul vl]
	bl nudge_deliver
	ldr p0, [sp, #16, mul vl]
	wrffr p0.b
	sve ldr
end_stub NUDGE_ABI(probe_all)

	.section .note.GNU-stack, "", %progbits
