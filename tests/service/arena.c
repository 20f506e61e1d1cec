// The arena against a plain model, under seeded requests, good and bad.
// RUN: %clang -O1 -fsanitize=address,undefined -fno-sanitize-recover=all -I%root/runtime \
// RUN:   -I%root/include %s %root/runtime/service/arena.c -o %t && env ASAN_OPTIONS=detect_leaks=0 %t
// TIDY: -Iruntime

#include "Inputs/service.h"

#include "service/arena.h"

enum { UNIT = 256, UNITS = 64, BYTES = UNIT * UNITS };

static bool used[UNITS];
static size_t length_at[UNITS];

static bool is_free(size_t first, size_t units) {
  return !memchr(&used[first], true, units);
}

static void allocate(struct nudge_arena *arena, uint64_t bytes) {
  size_t units = 1;
  while (units * UNIT < bytes)
    units *= 2;
  int64_t offset = nudge_arena_allocate(arena, bytes);
  if (offset < 0) {
    EXPECT(offset == -ENOMEM);
    for (size_t first = 0; first + units <= UNITS; first += units)
      EXPECT(!is_free(first, units));
    return;
  }
  size_t first = (size_t)offset / UNIT;
  EXPECT(offset % (units * UNIT) == 0 && first + units <= UNITS && is_free(first, units));
  memset(&used[first], true, units);
  length_at[first] = units;
}

static void release(struct nudge_arena *arena, uint64_t offset) {
  size_t units = offset < BYTES && offset % UNIT == 0 ? length_at[offset / UNIT] : 0;
  EXPECT(nudge_arena_free(arena, offset) == (units ? 0 : -EINVAL));
  if (units) {
    memset(&used[offset / UNIT], false, units);
    length_at[offset / UNIT] = 0;
  }
}

int main(void) {
  struct nudge_arena arena;
  EXPECT(nudge_arena_open(&arena, BYTES));
  EXPECT(nudge_arena_allocate(&arena, 0) == -EINVAL);
  EXPECT(nudge_arena_allocate(&arena, UINT64_MAX) == -ENOMEM);
  EXPECT(nudge_arena_free(&arena, UINT64_MAX) == -EINVAL);
  uint64_t seed = 1;
  for (int i = 0; i < 200000; i++) {
    uint64_t random = next_random(&seed);
    if (random % 16 == 0)
      allocate(&arena, 1 + ((random >> 8) % (2 * BYTES >> (random >> 32) % 9)));
    else
      release(&arena, (random >> 8) % (2 * UNITS + 4) * UNIT / 2);
  }
  for (uint64_t offset = 0; offset < BYTES; offset += UNIT)
    release(&arena, offset);
  EXPECT(nudge_arena_allocate(&arena, BYTES) == 0);
  nudge_arena_close(&arena);
  return 0;
}
