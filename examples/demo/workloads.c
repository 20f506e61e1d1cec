/* Four ordinary computations, each of a different shape. Nothing here knows about nudge. */
// TIDY: -DWORKLOADS=plain_workloads
#include "workloads.h"

#include <math.h>
#include <stddef.h>
#include <string.h>

static uint32_t next_random(uint64_t *state) {
  *state = *state * 6364136223846793005U + 1442695040888963407U;
  return (uint32_t)(*state >> 33);
}

static uint32_t min(uint32_t a, uint32_t b) {
  return a < b ? a : b;
}

/* Nested integer loops: the edit distance between two strands of DNA. */
static uint64_t edit_distance(void) {
  enum { LENGTH = 4000 };
  static char a[LENGTH], b[LENGTH];
  static uint32_t row[LENGTH + 1];
  uint64_t seed = 1;
  for (uint32_t i = 0; i < LENGTH; i++) {
    a[i] = "ACGT"[next_random(&seed) % 4];
    b[i] = "ACGT"[next_random(&seed) % 4];
    row[i + 1] = i + 1;
  }
  for (uint32_t i = 0; i < LENGTH; i++) {
    uint32_t diagonal = i, left = i + 1;
    for (uint32_t j = 0; j < LENGTH; j++) {
      const uint32_t above = row[j + 1];
      left = min(min(above, left) + 1, diagonal + (a[i] != b[j]));
      row[j + 1] = left;
      diagonal = above;
    }
  }
  return row[LENGTH];
}

static void merge_sort(uint32_t *keys, uint32_t *spare, size_t count) {
  if (count < 2)
    return;
  const size_t half = count / 2;
  merge_sort(keys, spare, half);
  merge_sort(keys + half, spare, count - half);
  memcpy(spare, keys, half * sizeof *keys);
  for (size_t left = 0, right = half, out = 0; left < half; out++)
    keys[out] = right < count && keys[right] < spare[left] ? keys[right++] : spare[left++];
}

/* Recursion, unpredictable branches and calls into libc. */
static uint64_t sort_keys(void) {
  enum { COUNT = 250000 };
  static uint32_t keys[COUNT], spare[COUNT / 2];
  uint64_t seed = 2, sum = 0;
  for (size_t i = 0; i < COUNT; i++)
    keys[i] = next_random(&seed);
  merge_sort(keys, spare, COUNT);
  for (size_t i = 0; i < COUNT; i++)
    sum = sum * 31 + keys[i];
  return sum;
}

struct body {
  double x, y, z, vx, vy, vz;
};

static void attract(struct body *body, const struct body *others, size_t count, double step) {
  double ax = 0, ay = 0, az = 0;
  for (size_t i = 0; i < count; i++) {
    const double dx = others[i].x - body->x, dy = others[i].y - body->y, dz = others[i].z - body->z;
    const double squared = dx * dx + dy * dy + dz * dz + 0.01;
    const double pull = 1 / (squared * sqrt(squared));
    ax += dx * pull;
    ay += dy * pull;
    az += dz * pull;
  }
  body->vx += ax * step;
  body->vy += ay * step;
  body->vz += az * step;
}

/* Floating point: stars that move under each other's gravity. The result is exact to the bit. */
static uint64_t gravity(void) {
  enum { COUNT = 500, STEPS = 25 };
  const double step = 0.01;
  static struct body bodies[COUNT];
  uint64_t seed = 3, sum = 0;
  for (size_t i = 0; i < COUNT; i++) {
    bodies[i] = (struct body){.x = next_random(&seed) % 100};
    bodies[i].y = next_random(&seed) % 100;
    bodies[i].z = next_random(&seed) % 100;
  }
  for (int time = 0; time < STEPS; time++) {
    for (size_t i = 0; i < COUNT; i++)
      attract(&bodies[i], bodies, COUNT, step);
    for (size_t i = 0; i < COUNT; i++) {
      bodies[i].x += bodies[i].vx * step;
      bodies[i].y += bodies[i].vy * step;
      bodies[i].z += bodies[i].vz * step;
    }
  }
  for (size_t i = 0; i < COUNT; i++) {
    uint64_t bits;
    memcpy(&bits, &bodies[i].x, sizeof bits);
    sum = sum * 31 + bits;
  }
  return sum;
}

static uint64_t place_queens(uint32_t columns, uint32_t rising, uint32_t falling) {
  if (columns == 0)
    return 1;
  uint64_t ways = 0;
  for (uint32_t open = columns & ~(rising | falling); open != 0; open &= open - 1) {
    const uint32_t queen = open & -open;
    ways += place_queens(columns ^ queen, (rising | queen) << 1, (falling | queen) >> 1);
  }
  return ways;
}

/* Backtracking, with very short calls: the ways to place 12 queens. */
static uint64_t queens(void) {
  return place_queens((1U << 12) - 1, 0, 0);
}

const struct workload WORKLOADS[WORKLOAD_COUNT] = {
    {"edit distance", edit_distance},
    {"merge sort", sort_keys},
    {"n-body", gravity},
    {"n-queens", queens},
};
