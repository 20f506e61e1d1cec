/*
 * The stubs that x86-64 probes call.
 *
 * Each saves the integer registers and asks nudge_poll(), which uses no others, whether anything
 * is due. Only then does it save the rest. The compiler picks the stub that covers what the probed
 * function can have live: all vector state is caller-saved, so its callers have none. Code built
 * for SSE thus pays for sixteen moves, and never wakes the wide units. nudge_deliver() looks after
 * the x87 stack, which is seldom in use.
 */
#include "abi.h"
#include "stub.inc"

#define LOW 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
#define HIGH 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31

.macro save move, kind, stride, numbers:vararg
	.irp n, \numbers
	\move %\kind\n, \n * \stride(%rsp)
	.endr
.endm

.macro load move, kind, stride, numbers:vararg
	.irp n, \numbers
	\move \n * \stride(%rsp), %\kind\n
	.endr
.endm

.macro or_into_0 kind
	.irp n, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
	vorps %\kind\n, %\kind\()0, %\kind\()0
	.endr
.endm

/*
 * A wide load marks the upper halves as dirty, and SSE code then runs slowly on Intel cores until
 * the next vzeroupper, which the probed function may not know it needs. So upper halves that were
 * all zero, as the word at `upper` says, are left clean.
 */
.macro load_low kind, stride, upper
	vzeroupper
	cmpl $0, \upper(%rsp)
	jne 1f
	load vmovaps, xmm, \stride, LOW
	jmp 9f
1:	load vmovaps, \kind, \stride, LOW
.endm

	.text

stub NUDGE_ABI(probe_sse)
.Lsse:
	sub $256, %rsp
	save movaps, xmm, 16, LOW
	call nudge_deliver
	load movaps, xmm, 16, LOW
end_stub NUDGE_ABI(probe_sse)

/* A file built for a wider processor may hold a function that runs on any, such as an initializer. */
stub NUDGE_ABI(probe_avx)
.Lavx:
	testb $0x04, nudge_xsave_mask(%rip)
	jz .Lsse
	sub $576, %rsp
	save vmovaps, ymm, 32, LOW
	or_into_0 ymm
	vextractf128 $1, %ymm0, %xmm0
	xor %eax, %eax
	vptest %xmm0, %xmm0
	setnz %al
	mov %eax, 512(%rsp)
	vzeroupper
	call nudge_deliver
	load_low ymm, 32, 512
end_stub NUDGE_ABI(probe_avx)

stub NUDGE_ABI(probe_avx512)
	testb $0xe0, nudge_xsave_mask(%rip)
	jz .Lavx
	sub $2176, %rsp
	save vmovaps, zmm, 64, LOW, HIGH
	.irp n, 0, 1, 2, 3, 4, 5, 6, 7
	kmovq %k\n, 2048 + \n * 8(%rsp)
	.endr
	or_into_0 zmm
	vptestmq %zmm0, %zmm0, %k0
	kmovw %k0, %eax
	and $0xfc, %eax
	mov %eax, 2112(%rsp)
	vzeroupper
	call nudge_deliver
	.irp n, 0, 1, 2, 3, 4, 5, 6, 7
	kmovq 2048 + \n * 8(%rsp), %k\n
	.endr
	load vmovaps, zmm, 64, HIGH
	load_low zmm, 64, 2112
end_stub NUDGE_ABI(probe_avx512)

stub NUDGE_ABI(probe_all)
	save_all_around nudge_deliver
end_stub NUDGE_ABI(probe_all)

	.section .note.GNU-stack, "", @progbits
