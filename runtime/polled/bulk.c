/* Long memmove, memset and strlen in a polled program, in pieces with a probe between them. */
#include "polled/poller.h"

#include <string.h>

enum { PIECE_BYTES = 8192, BYTES_PER_UNIT = 2 };

/* Pays for the next piece of what is left, and returns its length. */
static size_t pay(size_t left) {
  size_t piece = left < PIECE_BYTES ? left : PIECE_BYTES;
  nudge_polled_budget -= (int64_t)(piece / BYTES_PER_UNIT);
  if (nudge_polled_budget < 0)
    nudge_polled_poll();
  return piece;
}

void *NUDGE_ABI(memset)(void *to, int byte, size_t length) {
  for (size_t done = 0, piece; done < length; done += piece) {
    piece = pay(length - done);
    memset((char *)to + done, byte, piece);
  }
  return to;
}

void *NUDGE_ABI(memmove)(void *to, const void *from, size_t length) {
  bool backward = (uintptr_t)to - (uintptr_t)from < length;
  for (size_t done = 0, piece; done < length; done += piece) {
    piece = pay(length - done);
    size_t offset = backward ? length - done - piece : done;
    memmove((char *)to + offset, (const char *)from + offset, piece);
  }
  return to;
}

size_t NUDGE_ABI(strlen)(const char *text) {
  size_t length = 0;
  for (size_t piece = PIECE_BYTES; piece == PIECE_BYTES; length += piece)
    piece = pay(strnlen(text + length, PIECE_BYTES));
  return length;
}
