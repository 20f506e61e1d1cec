#include "service/arena.h"

#include <errno.h>
#include <stdlib.h>

enum { LEAF_BYTES = 256 };

static uint64_t block_bytes(unsigned height) {
  return (uint64_t)LEAF_BYTES << height >> 1;
}

/* Of the least block that holds so many bytes. */
static unsigned height_for(uint64_t bytes) {
  return bytes <= LEAF_BYTES ? 1 : 65 - __builtin_clzll((bytes - 1) / LEAF_BYTES);
}

bool nudge_arena_open(struct nudge_arena *arena, uint64_t bytes) {
  *arena = (struct nudge_arena){bytes, calloc(2, bytes / LEAF_BYTES), height_for(bytes)};
  return arena->lack;
}

void nudge_arena_close(struct nudge_arena *arena) {
  free(arena->lack);
}

static void set_lack(struct nudge_arena *arena, size_t node, unsigned lack) {
  arena->lack[node] = (uint8_t)lack;
  for (; node > 1; node /= 2) {
    uint8_t own = arena->lack[node];
    uint8_t buddy = arena->lack[node ^ 1];
    arena->lack[node / 2] = own || buddy ? (own < buddy ? own : buddy) + 1 : 0;
  }
}

int64_t nudge_arena_allocate(struct nudge_arena *arena, uint64_t bytes) {
  if (!bytes)
    return -EINVAL;
  unsigned wanted = height_for(bytes);
  if (bytes > arena->bytes || arena->height - arena->lack[1] < wanted)
    return -ENOMEM;
  size_t node = 1;
  for (unsigned height = arena->height - 1; height >= wanted; height--)
    node = (2 * node) + (height - arena->lack[2 * node] < wanted);
  set_lack(arena, node, wanted);
  return (int64_t)((node * block_bytes(wanted)) - arena->bytes);
}

/* The nodes below an allocation stay free, so it is the first full node above its leaf. */
int nudge_arena_free(struct nudge_arena *arena, uint64_t offset) {
  if (offset >= arena->bytes)
    return -EINVAL;
  size_t node = (arena->bytes + offset) / LEAF_BYTES;
  unsigned height = 1;
  for (; node && arena->lack[node] != height; height++)
    node /= 2;
  if (!node || offset % block_bytes(height))
    return -EINVAL;
  set_lack(arena, node, 0);
  return 0;
}
