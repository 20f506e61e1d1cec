/*
 * Where signals and user interrupts enter. Unlike a probe, they may find anything live: the flags,
 * the red zone and every extended register. See mechanism/async.h.
 */
#include "stub.inc"

#define RED_ZONE 128
#define FRAME_BYTES 24

	.text

/* The caller has pushed one word below a nudge_async_frame. */
stub nudge_async_stub, nudge_async_poll, "lea 24(%rbp), %rdi; cld"
	save_all_around nudge_async_deliver, "lea 24(%rbp), %rdi"
end_stub nudge_async_stub
	.hidden nudge_async_stub

/* The interrupted pc is `pc` bytes up the stack, and its sp is `sp` bytes up. */
.macro interrupted pc, sp
	.cfi_def_cfa %rsp, \sp + 8
	.cfi_offset %rip, \pc - \sp - 8
	.cfi_offset %rsp, -8
.endm

.macro entry name
	.globl \name
	.hidden \name
	.type \name, @function
\name:
	.cfi_startproc
	.cfi_signal_frame
.endm

.macro end_entry name
	.cfi_endproc
	.size \name, . - \name
.endm

/* The processor has skipped the red zone, and pushed a frame and the vector. */
entry nudge_user_interrupt_entry
	interrupted 8, 24
	_CET_ENDBR
	call nudge_async_stub
	add $8, %rsp
	interrupted 0, 16
	uiret
end_entry nudge_user_interrupt_entry

/* From a pc and an sp on top of any stack, makes a frame below that sp. Keeps the flags. */
.macro move_to_own_stack
	interrupted 0, 8
	push %rax
	interrupted 8, 16
	mov 16(%rsp), %rax
	lea -RED_ZONE - FRAME_BYTES(%rax), %rax
	.irp slot, 0, 1
	push 8 + 8 * \slot(%rsp)
	interrupted 16, 24
	pop 16 * \slot(%rax)
	interrupted 8, 16
	.endr
	push %rax
	interrupted 16, 24
	mov 8(%rsp), %rax
	pop %rsp
	interrupted 0, 16
.endm

entry nudge_call_again
	move_to_own_stack
	syscall
	jmp .Lenter
	.globl nudge_call_again_end
	.hidden nudge_call_again_end
nudge_call_again_end:
end_entry nudge_call_again

/* An unwinder looks up the byte before a return address, and must find the stack's end. */
	.cfi_startproc
	.cfi_undefined %rip
	nop
	.globl nudge_detour
	.hidden nudge_detour
nudge_detour:
	push %rsp
	push $0
	.cfi_endproc

entry nudge_signal_entry
	move_to_own_stack
.Lenter:
	pushf
	interrupted 8, 24
	call nudge_async_stub
	popf
	interrupted 0, 16
	ret $RED_ZONE + FRAME_BYTES - 8
end_entry nudge_signal_entry

	.section .note.GNU-stack, "", @progbits
