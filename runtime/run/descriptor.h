/* What a task needs to know of a descriptor before it waits, and would ask the kernel each time. */
#ifndef NUDGE_RUN_DESCRIPTOR_H
#define NUDGE_RUN_DESCRIPTOR_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/*
 * Hints, by number. They go stale when libc closes a descriptor by itself or another process
 * changes its mode, so they may affect only how soon a call returns.
 */
struct nudge_descriptor {
  _Atomic bool is_no_socket;
  /* For sending and not: the value of nudge_mode_changes when the socket had no limit on waits. */
  _Atomic uint32_t patient_at[2];
};

enum { NUDGE_DESCRIPTORS = 1 << 16 };

extern struct nudge_descriptor nudge_descriptors[NUDGE_DESCRIPTORS];

static inline struct nudge_descriptor *nudge_descriptor(int fd) {
  return &nudge_descriptors[(unsigned)fd % NUDGE_DESCRIPTORS];
}

/* Moves when the program changes a mode or a timeout, which many numbers may share. Always odd. */
extern _Atomic uint32_t nudge_mode_changes;

/* Set once the program has raised SO_RCVLOWAT, which a receive that must not block ignores. */
extern _Atomic bool nudge_has_low_water_marks;

/* Set once it has made a signalfd, which shows the signals of the kernel thread that looks. */
extern _Atomic bool nudge_has_signalfd;

/* False for one that is non-blocking or not open. */
bool nudge_descriptor_blocks(int fd);

#endif
