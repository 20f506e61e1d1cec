/* A radix-2 FFT, whose inner loop has from one iteration to thousands. */
#include "workload.h"

#include <math.h>

enum { TRANSFORMS = 380 };

struct point {
  double re, im;
};

static size_t size;
static double *samples;
static struct point *roots, *spectrum;

static void reverse_bits(struct point *data) {
  for (size_t i = 1, j = 0; i < size; i++) {
    size_t bit = size / 2;
    for (; j & bit; bit /= 2)
      j ^= bit;
    j ^= bit;
    if (i < j) {
      struct point swapped = data[i];
      data[i] = data[j];
      data[j] = swapped;
    }
  }
}

static void transform(struct point *data) {
  reverse_bits(data);
  for (size_t half = 1, stride = size / 2; half < size; half *= 2, stride /= 2)
    for (size_t start = 0; start < size; start += 2 * half)
      for (size_t k = 0; k < half; k++) {
        struct point w = roots[k * stride];
        struct point a = data[start + k];
        struct point b = data[start + k + half];
        struct point t = {w.re * b.re - w.im * b.im, w.re * b.im + w.im * b.re};
        data[start + k] = (struct point){a.re + t.re, a.im + t.im};
        data[start + k + half] = (struct point){a.re - t.re, a.im - t.im};
      }
}

void workload_setup(void) {
  size = parameter(8192);
  samples = random_doubles(size + TRANSFORMS);
  spectrum = allocate(size, sizeof *spectrum);
  roots = allocate(size / 2, sizeof *roots);
  for (size_t k = 0; k < size / 2; k++) {
    double angle = -2 * M_PI * (double)k / (double)size;
    roots[k] = (struct point){cos(angle), sin(angle)};
  }
}

void workload_run(void) {
  for (size_t offset = 0; offset < TRANSFORMS; offset++) {
    for (size_t i = 0; i < size; i++)
      spectrum[i] = (struct point){samples[offset + i], 0};
    transform(spectrum);
  }
}

uint64_t workload_checksum(void) {
  return hash_bytes(spectrum, size * sizeof *spectrum);
}
