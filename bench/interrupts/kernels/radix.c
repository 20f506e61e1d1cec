/* Radix sort of 32-bit keys, a byte at a time. */
#include "workload.h"

enum { SORTS = 120 };

static size_t count;
static uint32_t *input, *sorted, *scratch;

static void sort_by_digit(uint32_t *to, const uint32_t *from, int shift) {
  size_t starts[257] = {0};
  for (size_t i = 0; i < count; i++)
    starts[((from[i] >> shift) & 255) + 1]++;
  for (int digit = 0; digit < 256; digit++)
    starts[digit + 1] += starts[digit];
  for (size_t i = 0; i < count; i++)
    to[starts[(from[i] >> shift) & 255]++] = from[i];
}

void workload_setup(void) {
  count = parameter(80000);
  input = allocate(count, sizeof *input);
  sorted = allocate(count, sizeof *sorted);
  scratch = allocate(count, sizeof *scratch);
  for (size_t i = 0; i < count; i++)
    input[i] = random_below(UINT32_MAX);
}

void workload_run(void) {
  for (int round = 0; round < SORTS; round++) {
    sort_by_digit(scratch, input, 0);
    sort_by_digit(sorted, scratch, 8);
    sort_by_digit(scratch, sorted, 16);
    sort_by_digit(sorted, scratch, 24);
  }
}

uint64_t workload_checksum(void) {
  return hash_bytes(sorted, count * sizeof *sorted);
}
