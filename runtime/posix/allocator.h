/*
 * The code of a shared library that replaces malloc and has no probes, such as jemalloc.
 *
 * Its locks are left to glibc. The scheduler, libc and handlers allocate where they cannot wait for
 * a task, so no task may be suspended inside an allocator. None is preempted there either.
 */
#ifndef NUDGE_POSIX_ALLOCATOR_H
#define NUDGE_POSIX_ALLOCATOR_H

#include <stdbool.h>
#include <stdint.h>

extern struct nudge_code {
  uintptr_t start;
  uintptr_t bytes;
} nudge_allocator_code;

/* Whether malloc is replaced in some other way, so that its code cannot be told from the rest. */
extern bool nudge_allocator_is_hidden;

static inline bool nudge_is_in_allocator(const void *address) {
  return (uintptr_t)address - nudge_allocator_code.start < nudge_allocator_code.bytes;
}

#endif
