/* SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception OR GPL-2.0-only */
/*
 * What a polled program and the kernel expect of each other. Read by C, C++ and assembly.
 *
 * The device maps read-only. Its first page has a slot for each CPU, and the rest shows the
 * interrupt controller's pending bits. A thread calls down to learn its slot, and from then on runs
 * with interrupts masked. It must call down again when the slot has another owner, when the slot's
 * deadline has come, or when an interrupt is pending.
 */
#ifndef NUDGE_POLLED_DEVICE_H
#define NUDGE_POLLED_DEVICE_H

/* The ELF note, with no contents, that marks a program whose probes poll. */
#define NUDGE_NOTE_OWNER "nudge"
#define NUDGE_NOTE_POLLED 1

#define NUDGE_DEVICE_NAME "nudge"
#define NUDGE_DEVICE_BYTES 0x3000

#define NUDGE_SLOT_DEADLINE 0
#define NUDGE_SLOT_OWNER 8
#define NUDGE_SLOT_BUDGET 12

#ifndef __ASSEMBLER__
#include <linux/ioctl.h>
#include <linux/types.h>

struct nudge_slot {
  __u64 deadline; /* riscv64: the CPU's next timer, by the `time` register. */
  __u32 owner;    /* The masked thread, or 0, which is how the kernel asks for a downcall. */
  __u32 budget;   /* The work to do between two polls. */
} __attribute__((aligned(64)));

/* The kernel fills in all but `polls`. Places are offsets in the mapping. */
struct nudge_downcall {
  __u64 polls; /* Since the last downcall. */
  __u32 owner;
  __u32 slot;
  __u32 pending; /* The first word of pending bits, */
  __u32 end;     /* and the end of them. */
  __u32 enabled; /* riscv64: as many words, which say which of the bits are for this CPU. */
  __u32 unused;
};

/*
 * Serves what is pending, and masks interrupts for the caller. It leaves the caller with ordinary
 * interrupts if it fails: with EPERM if the program has no grant, or EAGAIN if this CPU does not
 * poll for now.
 */
#define NUDGE_DOWNCALL _IOWR('N', 0xd1, struct nudge_downcall)
#endif

#endif
