/* The stub of a polled x86-64 program. It reads the local APIC's interrupt request registers. */
#include "abi.h"
#include "polled/device.h"
#include "polled/poller.h"

#define SELF(field) %fs:nudge_polled_self@tpoff + field
#define REGISTER_SPACING 16

.macro save names:vararg
	.irp name, \names
	push %\name
	.cfi_adjust_cfa_offset 8
	.endr
.endm

.macro restore names:vararg
	.irp name, \names
	pop %\name
	.cfi_adjust_cfa_offset -8
	.endr
.endm

	.text
	.globl NUDGE_ABI(probe_polled)
	.type NUDGE_ABI(probe_polled), @function
	.p2align 4
NUDGE_ABI(probe_polled):
	.cfi_startproc
	save rax, rcx
	incq SELF(POLLER_POLLS)
	mov SELF(POLLER_SLOT), %rax
	mov NUDGE_SLOT_BUDGET(%rax), %ecx
	mov %rcx, %fs:NUDGE_ABI(thread)@tpoff
	mov NUDGE_SLOT_OWNER(%rax), %ecx
	cmp SELF(POLLER_OWNER), %ecx
	jne .Lhit
	mov SELF(POLLER_PENDING), %rax
1:	mov (%rax), %ecx
	test %ecx, %ecx
	jnz .Lhit
	add $REGISTER_SPACING, %rax
	cmp SELF(POLLER_END), %rax
	jb 1b
	.cfi_remember_state
.Lreturn:
	restore rcx, rax
	ret

.Lhit:
	.cfi_restore_state
	save rdx, rsi, rdi, r8, r9, r10, r11, rbp
	.cfi_rel_offset %rbp, 0
	mov %rsp, %rbp
	.cfi_def_cfa_register %rbp
	and $-16, %rsp
	call nudge_polled_call_down
	mov %rbp, %rsp
	.cfi_def_cfa_register %rsp
	restore rbp
	.cfi_restore %rbp
	restore r11, r10, r9, r8, rdi, rsi, rdx
	jmp .Lreturn
	.cfi_endproc
	.size NUDGE_ABI(probe_polled), . - NUDGE_ABI(probe_polled)

	.section .note.GNU-stack, "", @progbits
