/* void nudge_arch_scramble(void): the worst that a handler may do to the registers. */
#include <cet.h>

	.text
	.globl nudge_arch_scramble
	.hidden nudge_arch_scramble
	.type nudge_arch_scramble, @function
nudge_arch_scramble:
	.cfi_startproc
	mov nudge_xsave_mask(%rip), %ecx
	test $0x4, %cl
	jz 2f
	test $0xe0, %cl
	jz 1f
	.irp n, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
	vpternlogd $0xff, %zmm\n, %zmm\n, %zmm\n
	.endr
	.irp n, 0, 1, 2, 3, 4, 5, 6, 7
	knotw %k\n, %k\n
	.endr
1:	vzeroupper
2:	.irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
	pcmpeqd %xmm\n, %xmm\n
	.endr
	.rept 8
	fldpi
	.endr
	.rept 8
	fstp %st(0)
	.endr
	movl $0x7fbf, -4(%rsp) /* Round toward zero, and every status flag. */
	ldmxcsr -4(%rsp)
	movabs $0xdeadbeefdeadbeef, %rax
	.irp r, rcx, rdx, rsi, rdi, r8, r9, r10, r11
	mov %rax, %\r
	.endr
	ret
	.cfi_endproc
	.size nudge_arch_scramble, . - nudge_arch_scramble

	.section .note.GNU-stack, "", @progbits
