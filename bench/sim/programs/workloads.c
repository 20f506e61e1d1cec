#include "workloads.h"

#include "common.h"

#ifdef POLL
#define BACK_EDGE() (__builtin_expect(preempt_flag, 0) ? preempt_polled() : (void)0)
#else
#define BACK_EDGE() ((void)0)
#endif

enum { FIB_OF = 22, ORDER = 72, BLOCK_BYTES = 128 << 10, TEXT_BYTES = 48 << 10 };

static double a[ORDER][ORDER], b[ORDER][ORDER], c[ORDER][ORDER];
static unsigned char source[BLOCK_BYTES], copy[BLOCK_BYTES], decoded[BLOCK_BYTES];
static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
static signed char value_of[256];
static volatile long sink;

static void nothing(void) {}

static void count(void) {
  count_down(100 * CYCLES_PER_US);
}

static long fib_of(long n) {
  return n < 2 ? n : fib_of(n - 1) + fib_of(n - 2);
}

static void fib(void) {
  long n = FIB_OF;
  OPAQUE(n);
  sink = fib_of(n);
}

static void fill_matrices(void) {
  uint64_t state = 1;
  for (int i = 0; i < ORDER; i++)
    for (int j = 0; j < ORDER; j++) {
      a[i][j] = (double)next_random(&state) * 0x1p-32 - 0.5;
      b[i][j] = (double)next_random(&state) * 0x1p-32 - 0.5;
    }
}

/* LU factorization with partial pivoting. Rows stand for LINPACK's columns. */
static void linpack(void) {
  memcpy(c, a, sizeof c);
  for (int k = 0; k < ORDER - 1; k++) {
    int pivot = k;
    for (int i = k + 1; i < ORDER; i++)
      if (__builtin_fabs(c[k][i]) > __builtin_fabs(c[k][pivot]))
        pivot = i;
    for (int j = k; j < ORDER; j++) {
      double held = c[j][pivot];
      c[j][pivot] = c[j][k];
      c[j][k] = held;
    }
    double scale = -1 / c[k][k];
    for (int i = k + 1; i < ORDER; i++)
      c[k][i] *= scale;
    for (int j = k + 1; j < ORDER; j++) {
      double factor = c[j][k];
      for (int i = k + 1; i < ORDER; i++)
        c[j][i] += factor * c[k][i];
    }
  }
  sink = (long)c[ORDER - 1][ORDER - 1];
}

static void matmul(void) {
  for (int i = 0; i < ORDER / 2; i++)
    for (int j = 0; j < ORDER; j++) {
      double sum = 0;
      for (int k = 0; k < ORDER; k++) {
        sum += a[i][k] * b[k][j];
        BACK_EDGE();
      }
      c[i][j] = sum;
    }
  sink = (long)c[1][1];
}

static void fill_bytes(void) {
  uint64_t state = 1;
  for (int i = 0; i < BLOCK_BYTES; i += sizeof state) {
    next_random(&state);
    memcpy(source + i, &state, sizeof state);
  }
  memset(value_of, -1, sizeof value_of);
  for (int i = 0; alphabet[i]; i++)
    value_of[(int)alphabet[i]] = (signed char)i;
}

/* Fills, copies and sums a block that is larger than the L1 cache. */
static void memops(void) {
  memset(decoded, (int)sink, BLOCK_BYTES);
  memcpy(copy, source, BLOCK_BYTES);
  long sum = 0;
  for (int i = 0; i < BLOCK_BYTES; i++)
    sum += copy[i] & 1;
  sink = sum + decoded[sum];
}

static void base64(void) {
  unsigned char *out = copy;
  for (const unsigned char *in = source; in < source + TEXT_BYTES; in += 3) {
    unsigned bits = in[0] << 16 | in[1] << 8 | in[2];
    for (int shift = 18; shift >= 0; shift -= 6)
      *out++ = alphabet[bits >> shift & 63];
    BACK_EDGE();
  }
  unsigned char *back = decoded;
  for (const unsigned char *in = copy; in < out; in += 4) {
    int bits = 0;
    for (int i = 0; i < 4; i++) {
      if (value_of[in[i]] < 0)
        abort();
      bits = bits << 6 | value_of[in[i]];
    }
    for (int shift = 16; shift >= 0; shift -= 8)
      *back++ = (unsigned char)(bits >> shift);
    BACK_EDGE();
  }
  sink = decoded[sink & 1];
}

const struct workload *warm_workload(const char *name) {
  static const struct workload all[] = {
      {"count", nothing, count},           {"fib", nothing, fib},
      {"linpack", fill_matrices, linpack}, {"memops", fill_bytes, memops},
      {"matmul", fill_matrices, matmul},   {"base64", fill_bytes, base64}};
  for (size_t i = 0; i < sizeof all / sizeof *all; i++)
    if (is(name, all[i].name)) {
      all[i].prepare();
      all[i].run();
      return &all[i];
    }
  abort();
}
