/* k-means in three dimensions: a hot nest around a short loop whose bound is known at run time. */
#include "workload.h"

#include <limits.h>
#include <string.h>

enum { POINTS = 20000, CLUSTERS = 64, ROUNDS = 12 };

static int dimensions;
static int *points, *means, *sums;
static int sizes[CLUSTERS], cluster_of[POINTS];

static int distance(const int *a, const int *b) {
  int sum = 0;
  for (int i = 0; i < dimensions; i++)
    sum += (a[i] - b[i]) * (a[i] - b[i]);
  return sum;
}

static void assign_points(void) {
  for (size_t p = 0; p < POINTS; p++) {
    int best = INT_MAX;
    for (size_t c = 0; c < CLUSTERS; c++) {
      int d = distance(&points[p * dimensions], &means[c * dimensions]);
      if (d < best) {
        best = d;
        cluster_of[p] = (int)c;
      }
    }
  }
}

static void move_means(void) {
  memset(sums, 0, sizeof *sums * CLUSTERS * dimensions);
  memset(sizes, 0, sizeof sizes);
  for (int p = 0; p < POINTS; p++) {
    sizes[cluster_of[p]]++;
    for (int i = 0; i < dimensions; i++)
      sums[cluster_of[p] * dimensions + i] += points[p * dimensions + i];
  }
  for (int c = 0; c < CLUSTERS; c++)
    for (int i = 0; i < dimensions && sizes[c] > 0; i++)
      means[c * dimensions + i] = sums[c * dimensions + i] / sizes[c];
}

void workload_setup(void) {
  dimensions = parameter(3);
  points = allocate(POINTS, dimensions * sizeof *points);
  means = allocate(CLUSTERS, dimensions * sizeof *means);
  sums = allocate(CLUSTERS, dimensions * sizeof *sums);
  for (int i = 0; i < POINTS * dimensions; i++)
    points[i] = (int)random_below(1000);
}

void workload_run(void) {
  memcpy(means, points, sizeof *means * CLUSTERS * dimensions);
  for (int round = 0; round < ROUNDS; round++) {
    assign_points();
    move_means();
  }
}

uint64_t workload_checksum(void) {
  return hash_bytes(cluster_of, sizeof cluster_of);
}
