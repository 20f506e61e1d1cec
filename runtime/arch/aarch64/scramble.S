/* void nudge_arch_scramble(void): the worst that a handler may do to the registers. */
	.arch_extension sve

	.text
	.globl nudge_arch_scramble
	.hidden nudge_arch_scramble
	.type nudge_arch_scramble, %function
nudge_arch_scramble:
	.cfi_startproc
	adrp x0, nudge_has_sve
	ldr w0, [x0, :lo12:nudge_has_sve]
	cbz w0, 1f
	.irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
	ptrue p\n\().s, vl3
	.endr
	pfalse p0.b
	wrffr p0.b
1:	.irp n, 0, 1, 2, 3, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
	movi v\n\().16b, #0xff
	.endr
	mov x0, #-1
	.irp n, 8, 9, 10, 11, 12, 13, 14, 15
	mov v\n\().d[1], x0 /* Only the low halves are callee-saved. */
	.endr
	.irp n, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18
	mov x\n, x0
	.endr
	mov x0, #0xc00000 /* Round toward zero. */
	msr fpcr, x0
	mov x0, #0x9f /* Every status flag. */
	msr fpsr, x0
	ret
	.cfi_endproc
	.size nudge_arch_scramble, . - nudge_arch_scramble

	.section .note.GNU-stack, "", %progbits
