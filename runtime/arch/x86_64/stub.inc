/* Macros for the stubs of probe.S and async.S. */
#include <cet.h>

#define SCRATCH_BYTES 72

/* Saves the integer registers, and skips to end_stub unless `ask`, called after `before`, says yes. */
.macro stub name, ask=nudge_poll, before=
	.globl \name
	.type \name, @function
	.p2align 4
\name:
	.cfi_startproc
	_CET_ENDBR
	push %rbp
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
	mov %rsp, %rbp
	.cfi_def_cfa_register %rbp
	.set slot, -16
	.irp r, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
	push %\r
	.set slot, slot - 8
	.cfi_offset %\r, slot
	.endr
	and $-64, %rsp
	\before
	call \ask
	test %al, %al
	jz 9f
.endm

.macro end_stub name
9:	lea -SCRATCH_BYTES(%rbp), %rsp
	.irp r, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax
	pop %\r
	.cfi_restore %\r
	.endr
	pop %rbp
	.cfi_def_cfa %rsp, 8
	.cfi_restore %rbp
	ret
	.cfi_endproc
	.size \name, . - \name
.endm

/* Everything but the protection keys, which belong to the thread and not to a function. */
.macro xsave_mask
	mov nudge_xsave_mask(%rip), %eax
	mov nudge_xsave_mask + 4(%rip), %edx
	btr $9, %eax
.endm

.macro save_all_around function, before=
	mov nudge_xsave_bytes(%rip), %rax
	test %rax, %rax
	jnz 1f
	sub $512, %rsp
	fxsave64 (%rsp)
	emms
	\before
	call \function
	fxrstor64 (%rsp)
	jmp 9f
1:	sub %rax, %rsp
	and $-64, %rsp
	.irp n, 0, 1, 2, 3, 4, 5, 6, 7
	movq $0, 512 + \n * 8(%rsp) /* xrstor faults unless the header started as zeros. */
	.endr
	xsave_mask
	xsave64 (%rsp)
	emms
	\before
	call \function
	xsave_mask
	xrstor64 (%rsp)
.endm
