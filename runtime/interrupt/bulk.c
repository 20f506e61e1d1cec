/* Long memcpy, memmove and memset: charged by length, and cut where the budget runs out. */
#include "interrupt/poll.h"
#include "interrupt/thread.h"

#include <string.h>

enum {
  BLOCK_BYTES = 256,
  /* Up to this length the bytes are likely to be in a cache, and beyond it they are not. */
  CACHED_BYTES = 1 << 18,
  CACHED_BLOCK_SHIFT = 5,
  UNCACHED_BLOCK_SHIFT = 8,
};

/*
 * Pays for as many of the bytes that are left as the budget covers, and returns their number. The
 * clock moves as if each block had a probe, wherever the cuts fall.
 */
static inline size_t pay(size_t left, size_t length) {
  if (nudge_unlikely(nudge_self.abi.budget < 0))
    nudge_deliver_due();
  int shift = length <= CACHED_BYTES ? CACHED_BLOCK_SHIFT : UNCACHED_BLOCK_SHIFT;
  size_t blocks = (left - 1) / BLOCK_BYTES + 1;
  size_t covered = ((size_t)nudge_self.abi.budget >> shift) + 1;
  if (nudge_unlikely(covered < blocks)) {
    blocks = covered;
    left = covered * BLOCK_BYTES;
  }
  nudge_self.abi.budget -= (int64_t)(blocks << shift);
  return left;
}

NUDGE_EXPORT void *NUDGE_ABI(memset)(void *to, int byte, size_t length) {
  for (size_t done = 0, piece; done < length; done += piece) {
    piece = pay(length - done, length);
    memset((char *)to + done, byte, piece);
  }
  return to;
}

NUDGE_EXPORT void *NUDGE_ABI(memmove)(void *to, const void *from, size_t length) {
  bool backward = (uintptr_t)to - (uintptr_t)from < length;
  for (size_t done = 0, piece; done < length; done += piece) {
    piece = pay(length - done, length);
    size_t offset = backward ? length - done - piece : done;
    memmove((char *)to + offset, (const char *)from + offset, piece);
  }
  return to;
}
