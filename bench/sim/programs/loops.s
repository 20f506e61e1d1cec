# Loops for the comparison with llvm-mca, which reads the marked parts of this same file.
# `loops N` runs loop N once to warm up, and then measures it for TURNS turns.
#
# llvm-mca assumes that every load hits the L1 cache, and that none depends on a store. So the data
# is small, and no loop reads what it has just written. The loops named "differs_" each show a
# point on which the simulator does not follow llvm-mca.
	.set TURNS, 2000

	.macro begin name
	.pushsection .rodata
	.quad \name
	.popsection
	.p2align 6
\name:
	.endm

	.section .rodata
table:
	.text
	.globl main
main:
	mov 8(%rsi), %rdi
	push %rbx
	call atol
	mov table(, %rax, 8), %rbx
	call run
	mov $0x787508, %eax	# XUI_SYS_MEASURE_BEGIN
	syscall
	call run
	mov $0x787509, %eax	# XUI_SYS_MEASURE_END
	syscall
	pop %rbx
	xor %eax, %eax
	ret

run:
	mov $TURNS, %ecx
	mov $data, %esi
	lea 16384(%rsi), %rdi
	mov %rsi, (%rsi)
	mov %rsi, %rax
	mov $3, %r8d
	jmp *%rbx

	begin add_chain
# LLVM-MCA-BEGIN add_chain
1:	add %r8, %rax
	add %r9, %rax
	add %r10, %rax
	add %r11, %rax
	sub $1, %ecx
	jne 1b
# LLVM-MCA-END
	ret

	begin add_wide
# LLVM-MCA-BEGIN add_wide
1:	add %r8, %rax
	add %r8, %rdx
	add %r8, %rsi
	add %r8, %rdi
	add %r8, %r9
	add %r8, %r10
	add %r8, %r11
	sub %r8, %rax
	sub %r8, %rdx
	sub %r8, %rsi
	sub %r8, %rdi
	sub %r8, %r9
	sub %r8, %r10
	sub $1, %ecx
	jne 1b
# LLVM-MCA-END
	ret

	begin multiply_wide
# LLVM-MCA-BEGIN multiply_wide
1:	imul $3, %r8, %rax
	imul $5, %r8, %rdx
	imul $7, %r8, %r9
	imul $9, %r8, %r10
	sub $1, %ecx
	jne 1b
# LLVM-MCA-END
	ret

	begin shifts
# LLVM-MCA-BEGIN shifts
1:	shl $1, %rax
	shr $2, %rdx
	sar $3, %r9
	shl $4, %r10
	shr $5, %r11
	sub $1, %ecx
	jne 1b
# LLVM-MCA-END
	ret

	begin pointer_chase
# LLVM-MCA-BEGIN pointer_chase
1:	mov (%rax), %rax
	sub $1, %ecx
	jne 1b
# LLVM-MCA-END
	ret

	begin loads
# LLVM-MCA-BEGIN loads
1:	mov (%rsi), %rax
	mov 8(%rsi), %rdx
	mov 16(%rsi), %r8
	mov 24(%rsi), %r9
	mov 32(%rsi), %r10
	mov 40(%rsi), %r11
	sub $1, %ecx
	jne 1b
# LLVM-MCA-END
	ret

	begin copy
# LLVM-MCA-BEGIN copy
1:	movups (%rsi), %xmm0
	movups 16(%rsi), %xmm1
	movups 32(%rsi), %xmm2
	movups 48(%rsi), %xmm3
	movups %xmm0, (%rdi)
	movups %xmm1, 16(%rdi)
	movups %xmm2, 32(%rdi)
	movups %xmm3, 48(%rdi)
	sub $1, %ecx
	jne 1b
# LLVM-MCA-END
	ret

	begin maximum
# LLVM-MCA-BEGIN maximum
1:	mov (%rsi, %rcx, 4), %edx
	cmp %edx, %eax
	cmovl %edx, %eax
	sub $1, %ecx
	jne 1b
# LLVM-MCA-END
	ret

	begin dot
# LLVM-MCA-BEGIN dot
1:	movsd (%rsi, %rcx, 8), %xmm1
	mulsd (%rdi, %rcx, 8), %xmm1
	addsd %xmm1, %xmm0
	sub $1, %ecx
	jne 1b
# LLVM-MCA-END
	ret

	begin axpy
# LLVM-MCA-BEGIN axpy
1:	movsd (%rsi, %rcx, 4), %xmm1
	mulsd %xmm0, %xmm1
	addsd 8(%rsi, %rcx, 4), %xmm1
	movsd %xmm1, (%rdi, %rcx, 8)
	sub $1, %ecx
	jne 1b
# LLVM-MCA-END
	ret

	begin polynomial
# LLVM-MCA-BEGIN polynomial
1:	mulpd %xmm1, %xmm0
	addpd %xmm2, %xmm0
	mulpd %xmm1, %xmm3
	addpd %xmm2, %xmm3
	sub $1, %ecx
	jne 1b
# LLVM-MCA-END
	ret

	begin shuffles
# LLVM-MCA-BEGIN shuffles
1:	pshufd $27, %xmm0, %xmm1
	pshufd $78, %xmm0, %xmm2
	pshufd $177, %xmm0, %xmm3
	pshufd $0, %xmm0, %xmm4
	paddd %xmm1, %xmm5
	paddd %xmm2, %xmm6
	paddd %xmm3, %xmm7
	paddd %xmm4, %xmm8
	sub $1, %ecx
	jne 1b
# LLVM-MCA-END
	ret

	begin bits
# LLVM-MCA-BEGIN bits
1:	mov (%rsi, %rcx, 8), %rdx
	popcnt %rdx, %r9
	bsr %r8, %r10
	add %r9, %rax
	sub $1, %ecx
	jne 1b
# LLVM-MCA-END
	ret

# LLVM gives logic a latency of 2.
	begin differs_logic
# LLVM-MCA-BEGIN differs_logic
1:	xor %r8, %rax
	or %r9, %rax
	sub $1, %ecx
	jne 1b
# LLVM-MCA-END
	ret

# LLVM has one port for lea.
	begin differs_lea
# LLVM-MCA-BEGIN differs_lea
1:	lea 1(%r8), %rax
	lea 2(%r8), %rdx
	lea 3(%r8), %r9
	sub $1, %ecx
	jne 1b
# LLVM-MCA-END
	ret

# llvm-mca does not start the load until the multiplication has started. The chain is 3 + 1 + 1.
	begin differs_load_op
# LLVM-MCA-BEGIN differs_load_op
1:	imul %r8, %rax
	add (%rsi), %rax
	shr $1, %rax
	sub $1, %ecx
	jne 1b
# LLVM-MCA-END
	ret

	.bss
	.p2align 6
data:
	.zero 32768

	.section .note.GNU-stack, "", @progbits
