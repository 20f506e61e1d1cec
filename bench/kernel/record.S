/* The linker puts this in front of the stub. */
#include "record.h"

	.text
	.globl __wrap___nudge_v1_probe_polled
__wrap___nudge_v1_probe_polled:
	ld t1, record
	ld t2, 0(t1)
	addi t2, t2, 1
	sd t2, 0(t1)
	slli t2, t2, 64 - RECORD_BITS
	srli t2, t2, 62 - RECORD_BITS
	add t2, t2, t1
	rdtime t3
	sw t3, 8(t2)
	tail __real___nudge_v1_probe_polled

	.section .note.GNU-stack, "", @progbits
