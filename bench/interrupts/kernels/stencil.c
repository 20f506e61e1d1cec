/* Jacobi relaxation of a square grid with a five-point stencil. */
#include "workload.h"

#include <string.h>

enum { SIDE = 200, STEPS = 1200 };

static double *input;
static double grid[SIDE][SIDE], scratch[SIDE][SIDE];

static void relax(double to[SIDE][SIDE], double from[SIDE][SIDE]) {
  for (int i = 1; i < SIDE - 1; i++)
    for (int j = 1; j < SIDE - 1; j++)
      to[i][j] =
          0.2 * (from[i][j] + from[i][j - 1] + from[i][j + 1] + from[i - 1][j] + from[i + 1][j]);
}

void workload_setup(void) {
  input = random_doubles((size_t)SIDE * SIDE);
}

void workload_run(void) {
  memcpy(grid, input, sizeof grid);
  memcpy(scratch, input, sizeof scratch);
  for (int step = 0; step < STEPS; step++) {
    relax(scratch, grid);
    relax(grid, scratch);
  }
}

uint64_t workload_checksum(void) {
  return hash_bytes(grid, sizeof grid);
}
