/*
 * The stubs that riscv64 probes call.
 *
 * Each saves the integer registers and asks nudge_poll(), which uses no others, whether anything
 * is due. Only then does it save the rest. The compiler picks the stub that covers what the probed
 * function can have live.
 */
#include "abi.h"
#include "stub.inc"

#define FLOAT_BYTES 160

.macro floats move
	.irp n, 0, 1, 2, 3, 4, 5, 6, 7
	\move fa\n, \n * 8 - FLOAT_BYTES(s0)
	.endr
	.irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11
	\move ft\n, (\n + 8) * 8 - FLOAT_BYTES(s0)
	.endr
.endm

.macro stub name
	begin_stub \name
	save_integers
	call nudge_poll
	beqz a0, 9f
	addi sp, sp, -FLOAT_BYTES
	floats fsd
.endm

	.text

stub NUDGE_ABI(probe_float)
	call nudge_deliver
	floats fld
9:	end_stub NUDGE_ABI(probe_float)

	.option push
	.option arch, +zve32x
stub NUDGE_ABI(probe_vector)
	csrr t1, vlenb
	slli t1, t1, 3
	.irp n, 0, 8, 16, 24
	sub sp, sp, t1
	vs8r.v v\n, (sp)
	.endr
	addi sp, sp, -32
	csrr t1, vl
	csrr t2, vtype
	csrr t3, vcsr
	sd t1, 0(sp)
	sd t2, 8(sp)
	sd t3, 16(sp)
	call nudge_deliver
	ld t1, 0(sp)
	ld t2, 8(sp)
	ld t3, 16(sp)
	vsetvl zero, t1, t2
	csrw vcsr, t3
	addi sp, sp, 32
	csrr t1, vlenb
	slli t1, t1, 3
	.irp n, 24, 16, 8, 0
	vl8r.v v\n, (sp)
	add sp, sp, t1
	.endr
	floats fld
9:	end_stub NUDGE_ABI(probe_vector)
	.option pop

	.section .note.GNU-stack, "", @progbits
