/* Matrix multiplication in both textbook orders: by dot products, and by rows, which vectorizes. */
#include "workload.h"

static size_t n;
static double *a, *b, *product, *result;

static void multiply_by_dots(double *out, const double *left, const double *right) {
  for (size_t i = 0; i < n; i++)
    for (size_t j = 0; j < n; j++) {
      double sum = 0;
      for (size_t k = 0; k < n; k++)
        sum += left[i * n + k] * right[k * n + j];
      out[i * n + j] = sum;
    }
}

static void multiply_by_rows(double *out, const double *left, const double *right) {
  for (size_t i = 0; i < n; i++) {
    for (size_t j = 0; j < n; j++)
      out[i * n + j] = 0;
    for (size_t k = 0; k < n; k++)
      for (size_t j = 0; j < n; j++)
        out[i * n + j] += left[i * n + k] * right[k * n + j];
  }
}

void workload_setup(void) {
  n = parameter(200);
  a = random_doubles(n * n);
  b = random_doubles(n * n);
  product = allocate(n * n, sizeof *product);
  result = allocate(n * n, sizeof *result);
}

void workload_run(void) {
  for (int round = 0; round < 7; round++) {
    multiply_by_dots(product, a, b);
    multiply_by_rows(result, product, a);
  }
}

uint64_t workload_checksum(void) {
  return hash_bytes(result, n * n * sizeof *result);
}
