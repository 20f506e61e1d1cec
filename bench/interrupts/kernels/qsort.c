/* libc's qsort: the loops have no probes, and call back into a small function that may. */
#include "workload.h"

#include <stdlib.h>
#include <string.h>

enum { COUNT = 300000 };

static int input[COUNT], sorted[COUNT];

static int ascending(const void *left, const void *right) {
  int a = *(const int *)left;
  int b = *(const int *)right;
  return (a > b) - (a < b);
}

void workload_setup(void) {
  for (int i = 0; i < COUNT; i++)
    input[i] = (int)random_below(1000000);
}

void workload_run(void) {
  memcpy(sorted, input, sizeof sorted);
  qsort(sorted, COUNT, sizeof *sorted, ascending);
}

uint64_t workload_checksum(void) {
  return hash_bytes(sorted, sizeof sorted);
}
