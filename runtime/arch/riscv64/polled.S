/*
 * The stub of a polled riscv64 program. A poll that finds nothing saves no register.
 *
 * The budget is spent, so gp serves for values. It never holds an address, since the kernel changes
 * it at any trap. The worst that can come of that is one needless downcall, or one missed hit.
 */
#include "abi.h"
#include "polled/device.h"
#include "polled/poller.h"
#include "stub.inc"

	.text
begin_stub NUDGE_ABI(probe_polled)
	lui t1, %tprel_hi(nudge_polled_self)
	add t1, t1, tp, %tprel_add(nudge_polled_self)
	addi t1, t1, %tprel_lo(nudge_polled_self)
	ld t2, POLLER_POLLS(t1)
	addi t2, t2, 1
	sd t2, POLLER_POLLS(t1)

	ld t2, POLLER_SLOT(t1)
	lw t3, NUDGE_SLOT_OWNER(t2)
	lw gp, POLLER_OWNER(t1)
	bne t3, gp, .Lhit
	ld t3, NUDGE_SLOT_DEADLINE(t2)
	rdtime gp
	bgeu gp, t3, .Lhit

	ld t3, POLLER_PENDING(t1)
	ld t2, POLLER_END(t1)
1:	lw gp, 0(t3)
	bnez gp, .Lpending
2:	addi t3, t3, 4
	bltu t3, t2, 1b
	ld t2, POLLER_SLOT(t1)
	lwu gp, NUDGE_SLOT_BUDGET(t2)
	jr t0

	/* The PLIC has one set of pending bits for all harts. */
.Lpending:
	ld t2, POLLER_TO_ENABLED(t1)
	add t2, t2, t3
	lw t2, 0(t2)
	and t2, t2, gp
	bnez t2, .Lhit
	ld t2, POLLER_END(t1)
	j 2b
.Lhit:
	save_integers
	call nudge_polled_call_down
end_stub NUDGE_ABI(probe_polled)

	.section .note.GNU-stack, "", @progbits
