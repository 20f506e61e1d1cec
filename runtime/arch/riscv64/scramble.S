/* void nudge_arch_scramble(void): the worst that a handler may do to the registers. */
	.text
	.globl nudge_arch_scramble
	.hidden nudge_arch_scramble
	.type nudge_arch_scramble, @function
nudge_arch_scramble:
	.cfi_startproc
	lw a0, nudge_has_vectors
	beqz a0, 1f
	.option push
	.option arch, +zve32x
	vsetvli a0, zero, e8, m8, ta, ma
	.irp n, 0, 8, 16, 24
	vmv.v.i v\n, -1
	.endr
	csrwi vcsr, 7
	.option pop
1:	.irp name, a0, a1, a2, a3, a4, a5, a6, a7, t0, t1, t2, t3, t4, t5, t6
	li \name, -1
	.endr
	.irp name, a0, a1, a2, a3, a4, a5, a6, a7, t0, t1, t2, t3, t4, t5, t6, t7, t8, t9, t10, t11
	fmv.d.x f\name, a0
	.endr
	fsrmi 1 /* Round toward zero. */
	fsflagsi 0x1f
	ret
	.cfi_endproc
	.size nudge_arch_scramble, . - nudge_arch_scramble

	.section .note.GNU-stack, "", @progbits
