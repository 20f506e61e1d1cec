/* Linear searches, whose loops take about a cycle an iteration: long ones, and short ones. */
#include "workload.h"

enum { KEYS = 4096, QUERIES = 36000, TEXT_BYTES = 1 << 20, SCANS = 12 };

static uint32_t keys[KEYS], queries[QUERIES];
static const char *text;
static uint64_t total;

static int find(const uint32_t *values, int count, uint32_t wanted) {
  for (int i = 0; i < count; i++)
    if (values[i] == wanted)
      return i;
  return -1;
}

static size_t longest_line(const char *cursor) {
  size_t longest = 0;
  while (*cursor) {
    const char *start = cursor;
    while (*cursor && *cursor != '\n')
      cursor++;
    if ((size_t)(cursor - start) > longest)
      longest = cursor - start;
    if (*cursor)
      cursor++;
  }
  return longest;
}

void workload_setup(void) {
  for (int i = 0; i < KEYS; i++)
    keys[i] = random_below(UINT32_MAX);
  for (int i = 0; i < QUERIES; i++)
    queries[i] = keys[random_below(KEYS)] + (i % 8 == 0);
  text = random_text(TEXT_BYTES);
}

void workload_run(void) {
  int count = parameter(KEYS);
  total = 0;
  for (int i = 0; i < QUERIES; i++)
    total += find(keys, count, queries[i]);
  for (int i = 0; i < SCANS; i++)
    total += longest_line(text + i);
}

uint64_t workload_checksum(void) {
  return total;
}
