/* Blocked LU factorization without pivoting. Inner loops span one block of 16. */
#include "workload.h"

#include <string.h>

static size_t order, block;
static double *input, *matrix;

static void subtract_scaled(double *row, const double *other, size_t count, double factor) {
  for (size_t i = 0; i < count; i++)
    row[i] -= factor * other[i];
}

/* Divides a block by the upper triangle of the diagonal block, which may be the same one. */
static void solve_column_block(double *a, const double *diagonal) {
  for (size_t k = 0; k < block; k++)
    for (size_t i = a == diagonal ? k + 1 : 0; i < block; i++) {
      double *row = &a[i * order];
      row[k] /= diagonal[k * order + k];
      subtract_scaled(row + k + 1, &diagonal[k * order + k + 1], block - k - 1, row[k]);
    }
}

static void solve_row_block(double *a, const double *diagonal) {
  for (size_t k = 0; k < block; k++)
    for (size_t i = k + 1; i < block; i++)
      subtract_scaled(&a[i * order], &a[k * order], block, diagonal[i * order + k]);
}

static void update_block(double *a, const double *left, const double *above) {
  for (size_t k = 0; k < block; k++)
    for (size_t i = 0; i < block; i++)
      subtract_scaled(&a[i * order], &above[k * order], block, left[i * order + k]);
}

static double *at(size_t row, size_t column) {
  return &matrix[row * order + column];
}

void workload_setup(void) {
  order = parameter(752);
  block = parameter(16);
  input = random_doubles(order * order);
  matrix = allocate(order * order, sizeof *matrix);
  for (size_t i = 0; i < order; i++)
    input[i * order + i] += (double)order;
}

void workload_run(void) {
  memcpy(matrix, input, order * order * sizeof *matrix);
  for (size_t k = 0; k < order; k += block) {
    solve_column_block(at(k, k), at(k, k));
    for (size_t i = k + block; i < order; i += block) {
      solve_row_block(at(k, i), at(k, k));
      solve_column_block(at(i, k), at(k, k));
    }
    for (size_t i = k + block; i < order; i += block)
      for (size_t j = k + block; j < order; j += block)
        update_block(at(i, j), at(i, k), at(k, j));
  }
}

uint64_t workload_checksum(void) {
  return hash_bytes(matrix, order * order * sizeof *matrix);
}
