/* The frame of a riscv64 stub. It returns through t0, and may lose t1 to t3. */

#define STUB_FRAME_BYTES 112

.macro scratch move
	.irp n, 0, 1, 2, 3, 4, 5, 6, 7
	\move a\n, \n * 8(sp)
	.endr
	.irp n, 4, 5, 6
	\move t\n, (\n + 4) * 8(sp)
	.endr
	\move s0, 88(sp)
	\move ra, 96(sp)
	\move t0, 104(sp)
.endm

.macro begin_stub name
	.globl \name
	.type \name, @function
	.p2align 2
\name:
	.cfi_startproc
	.cfi_return_column t0
.endm

/* After this, the stub may call C and move the stack pointer. */
.macro save_integers
	addi sp, sp, -STUB_FRAME_BYTES
	.cfi_def_cfa_offset STUB_FRAME_BYTES
	scratch sd
	.cfi_offset s0, -24
	.cfi_offset ra, -16
	.cfi_offset t0, -8
	mv s0, sp
	.cfi_def_cfa_register s0
.endm

.macro end_stub name
	mv sp, s0
	.cfi_def_cfa_register sp
	scratch ld
	addi sp, sp, STUB_FRAME_BYTES
	.cfi_def_cfa_offset 0
	.cfi_restore s0
	.cfi_restore ra
	.cfi_restore t0
	jr t0
	.cfi_endproc
	.size \name, . - \name
.endm
