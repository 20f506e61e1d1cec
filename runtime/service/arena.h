/*
 * A buddy allocator of offsets. Its records are all in private memory, so the memory that it hands
 * out may be anybody's to write, and no operation takes longer than a walk along the tree's height.
 */
#ifndef NUDGE_SERVICE_ARENA_H
#define NUDGE_SERVICE_ARENA_H

#include <stdbool.h>
#include <stdint.h>

/* Its zero state has no memory. */
struct nudge_arena {
  uint64_t bytes;
  /*
   * A binary heap from index 1, with a node for each block. A node holds how many halvings smaller
   * than itself its largest free block is: zero if it is all free, and its height if none of it is.
   */
  uint8_t *lack;
  unsigned height; /* Of the root. That of a leaf is 1. */
};

/* `bytes` is a power of two from 256. Returns false when out of memory. */
bool nudge_arena_open(struct nudge_arena *arena, uint64_t bytes);
void nudge_arena_close(struct nudge_arena *arena);

/* Returns an offset; -EINVAL for no bytes; -ENOMEM. */
int64_t nudge_arena_allocate(struct nudge_arena *arena, uint64_t bytes);

/* Returns 0, or -EINVAL if no allocation starts there. */
int nudge_arena_free(struct nudge_arena *arena, uint64_t offset);

#endif
