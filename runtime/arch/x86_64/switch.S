/* Moves an x86-64 kernel thread to another stack and thread block. See arch/switch.h. */
#include <asm/unistd.h>

#define ARCH_SET_FS 0x1002

	.section .rodata
	.p2align 2
default_modes:
	.long 0x1f80 /* MXCSR */
	.short 0x37f /* x87 control word */

	.text
	.globl nudge_arch_switch
	.hidden nudge_arch_switch
	.type nudge_arch_switch, @function
	.p2align 5
nudge_arch_switch:
	.cfi_startproc
	.irp r, rbp, rbx, r12, r13, r14, r15
	push %\r
	.cfi_adjust_cfa_offset 8
	.cfi_rel_offset %\r, 0
	.endr
	sub $8, %rsp
	.cfi_adjust_cfa_offset 8
	mov %rsp, (%rdi)
	mov %rdx, %rbx
	.cfi_remember_state
.Lenter:
	mov (%rsi), %rdx
	mov 8(%rsi), %rsi
	cmpb $0, nudge_has_wrfsbase(%rip)
	je .Lask_kernel
	wrfsbase %rsi
.Lblock_set:
	/* Still on the old stack. Here they overlap with the slow write. */
	stmxcsr (%rsp)
	fnstcw 4(%rsp)
	test $1, %dl
	jnz .Lbegin
	mov %rdx, %rsp
	ldmxcsr (%rsp)
	fldcw 4(%rsp)
	mov %rbx, %rax
	add $8, %rsp
	.cfi_adjust_cfa_offset -8
	.irp r, r15, r14, r13, r12, rbx, rbp
	pop %\r
	.cfi_adjust_cfa_offset -8
	.cfi_restore %\r
	.endr
	ret

	.cfi_restore_state
.Lask_kernel:
	mov $ARCH_SET_FS, %edi
	mov $__NR_arch_prctl, %eax
	syscall
	jmp .Lblock_set

.Lbegin:
	.cfi_undefined %rip
	lea -17(%rdx), %rsp /* Leaves room for the modes. */
	ldmxcsr default_modes(%rip)
	fldcw default_modes + 4(%rip)
	xor %ebp, %ebp
	mov %rbx, %rdi
	call nudge_context_main
	mov %rax, %rsi
	mov %rdx, %rbx
	jmp .Lenter
	.cfi_endproc
	.size nudge_arch_switch, . - nudge_arch_switch

	.section .note.GNU-stack, "", @progbits
