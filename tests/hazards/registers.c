// Whatever is live across a probe is bit-identical after a handler that dirties everything.
//
// RUN: nudge-cc -O2 %s -o %t && %t && env NUDGE_STRESS=1 %t
// RUN: nudge-cc -O2 -march=native %s -o %t && %t
// RUN: nudge-cc -O2 -flto %s -o %t && %t
// RUN: %if cross %{ %cross-cc -O2 %s -o %t && %cross-run %t %}
// RUN: %if cross-aarch64 %{ env QEMU_CPU=cortex-a72 %cross-run %t | FileCheck %s -check-prefix=NEON %}
// RUN: %if cross-aarch64 %{ env QEMU_CPU=max,sve-default-vector-length=256 %cross-run %t \
// RUN:   | FileCheck %s -check-prefix=SVE %}
//
// NEON: hold_neon
// NEON-NOT: hold_sve
// SVE: hold_sve

#include "Inputs/dirty.h"
#include <string.h>

static counter ticks;

/* A row for each register, as wide as the widest. */
static _Alignas(64) unsigned char given[48][256], kept[48][256];

/*
 * A test loads a variable for each register, spins with all of them pinned to registers of their
 * class, and stores them. TYPE and CLASS say which registers.
 */
#define LOAD(n) TYPE v##n = *(const TYPE *)given[n];
#define PIN(n) __asm__ volatile("" : CLASS(v##n));
#define STORE(n) *(TYPE *)kept[n] = v##n;
#define SPIN(body)                                                                                 \
  while (ticks.calls < CALLS) {                                                                    \
    body                                                                                           \
  }
#define HOLD(EACH) EACH(LOAD) SPIN(EACH(PIN)) EACH(STORE)
#define VECTOR(bytes) __attribute__((vector_size(bytes), may_alias)) long long

static void expect_kept(int first, int rows, size_t bytes) {
  for (int row = first; row < first + rows; row++)
    EXPECT(memcmp(given[row], kept[row], bytes) == 0);
}

typedef __attribute__((may_alias)) uint64_t word;
typedef VECTOR(16) bits128;

/* One register is left for the loop's own use. */
#define TYPE word
#define CLASS "+r"
NOINLINE static void hold_integers(void) {
#ifdef __x86_64__
#define EACH_INTEGER(F) F(0) F(1) F(2) F(3) F(4) F(5) F(6) F(7) F(8) F(9) F(10) F(11) F(12) F(13)
  enum { INTEGERS = 14 };
#else
#define EACH_INTEGER(F) EACH_LOW(F) F(16) F(17) F(18) F(19) F(20) F(21) F(22) F(23) F(24) F(25)
  enum { INTEGERS = 26 };
#endif
  HOLD(EACH_INTEGER)
  expect_kept(0, INTEGERS, sizeof(TYPE));
}
#undef TYPE
#undef CLASS

/* A leaf keeps its locals below the stack pointer, where a call would overwrite them. */
NOINLINE static bool red_zone_is_kept(void) {
  volatile uint64_t locals[14];
  for (unsigned i = 0; i < 14; i++)
    locals[i] = i;
  SPIN()
  bool same = true;
  for (unsigned i = 0; i < 14; i++)
    same &= locals[i] == i;
  return same;
}

static void hold_red_zone(void) {
  EXPECT(red_zone_is_kept());
}

/* The carry of one iteration goes into the next, and the loop branches on a comparison. */
NOINLINE static void hold_flags(void) {
  unsigned long long carry = 1;
  unsigned long long sums = 0;
  do {
    unsigned long long ones = ~0ULL;
    __asm__ volatile("" : "+r"(ones));
    sums |= __builtin_addcll(ones, 0, carry, &carry);
  } while (ticks.calls < CALLS);
  EXPECT(carry == 1 && sums == 0);
}

/* The convention has the callee keep vector registers, though it names none. */
NOINLINE __attribute__((preserve_all)) static void spin_preserving_all(void){SPIN()}

#ifdef __x86_64__
#define CLASS "+v"

#define TYPE bits128
NOINLINE static void hold_xmm(void) {
  HOLD(EACH_LOW)
  expect_kept(0, 16, sizeof(TYPE));
}

NOINLINE __attribute__((target("avx512vl"))) static void hold_high_xmm(void) {
  HOLD(EACH_VECTOR)
  expect_kept(0, 32, sizeof(TYPE));
}

NOINLINE __attribute__((ms_abi)) static void spin_as_on_windows(void){SPIN()}

NOINLINE static void hold_across_conventions(void) {
  EACH_LOW(LOAD)
  EACH_LOW(PIN)
  spin_preserving_all();
  ticks.calls = 0;
  spin_as_on_windows();
  EACH_LOW(PIN)
  EACH_LOW(STORE)
  expect_kept(0, 16, sizeof(TYPE));
}
#undef TYPE

typedef VECTOR(32) bits256;
#define TYPE bits256
NOINLINE __attribute__((target("avx"))) static void hold_ymm(void) {
  HOLD(EACH_LOW)
  expect_kept(0, 16, sizeof(TYPE));
}
#undef TYPE

typedef VECTOR(64) bits512;
#define TYPE bits512
NOINLINE __attribute__((target("avx512f"), min_vector_width(512))) static void hold_zmm(void) {
  HOLD(EACH_VECTOR)
  expect_kept(0, 32, sizeof(TYPE));
}
#undef TYPE
#undef CLASS

#define TYPE word
#define CLASS "+k"
NOINLINE __attribute__((target("avx512bw"))) static void hold_masks(void) {
  HOLD(EACH_MASK)
  expect_kept(1, 7, sizeof(TYPE));
}
#undef TYPE
#undef CLASS

/* Each step of the loop is exact, and needs all 64 bits of the significand. */
#define EACH_X87(F) F(0) F(1) F(2) F(3) F(4) F(5)
#define X87_VALUE(n) (0x1p63L + (2 * (n)) + 1)
#define X87_LOAD(n) long double x##n = X87_VALUE(n);
#define X87_PIN(n) __asm__ volatile("" : "+t"(x##n));
#define X87_SAME(n) &&x##n == X87_VALUE(n)

NOINLINE static void hold_x87(void) {
  EACH_X87(X87_LOAD)
  SPIN(EACH_X87(X87_PIN))
  EXPECT(true EACH_X87(X87_SAME));
}

#define TYPE bits256
#define CLASS "+v"
NOINLINE __attribute__((target("avx"))) static void hold_x87_and_ymm(void) {
  EACH_X87(X87_LOAD)
  EACH_LOW(LOAD)
  SPIN(EACH_X87(X87_PIN) EACH_LOW(PIN))
  EACH_LOW(STORE)
  EXPECT(true EACH_X87(X87_SAME));
  expect_kept(0, 16, sizeof(TYPE));
}
#else
#define CLASS "+w"

#define TYPE bits128
NOINLINE static void hold_neon(void) {
  HOLD(EACH_VECTOR)
  expect_kept(0, 32, sizeof(TYPE));
}

NOINLINE __attribute__((aarch64_vector_pcs)) static void spin_preserving_vectors(void){SPIN()}

NOINLINE static void hold_across_conventions(void) {
  EACH_LOW(LOAD)
  EACH_LOW(PIN)
  spin_preserving_all();
  ticks.calls = 0;
  spin_preserving_vectors();
  EACH_LOW(PIN)
  EACH_LOW(STORE)
  expect_kept(0, 16, sizeof(TYPE));
}
#undef TYPE

NOINLINE __attribute__((target("+sve"))) static void hold_sve(void) {
#define TYPE __SVUint8_t
#define LOAD_PREDICATE(n) __SVBool_t p##n = *(const __SVBool_t *)given[32 + (n)];
#define PIN_PREDICATE(n) __asm__ volatile("" : "+Upa"(p##n));
#define STORE_PREDICATE(n) *(__SVBool_t *)kept[32 + (n)] = p##n;
  EACH_VECTOR(LOAD)
  EACH_LOW(LOAD_PREDICATE)
  SPIN(EACH_VECTOR(PIN) EACH_LOW(PIN_PREDICATE))
  EACH_VECTOR(STORE)
  EACH_LOW(STORE_PREDICATE)
  size_t bytes;
  __asm__ volatile("cntb %0" : "=r"(bytes) : : "memory");
  expect_kept(0, 32, bytes);
  expect_kept(32, 16, bytes / 8);
}
#endif

static void run(const char *name, void (*test)(void), bool supported) {
  if (!supported)
    return;
  dprintf(STDOUT_FILENO, "%s\n", name);
  memset(kept, 0, sizeof kept);
  ticks.calls = 0;
  test();
}

int main(void) {
  uint64_t state = 1;
  for (unsigned char *byte = given[0], *end = byte + sizeof given; byte < end; byte++) {
    state = (state * 6364136223846793005) + 1;
    *byte = state >> 56;
  }
  EXPECT(nudge_every(PERIOD_NS, dirty, &ticks) > 0);

#define RUN_IF(supported, test) run(#test, test, supported)
  RUN_IF(true, hold_integers);
  RUN_IF(true, hold_red_zone);
  RUN_IF(true, hold_flags);
  RUN_IF(true, hold_across_conventions);
#ifdef __x86_64__
  RUN_IF(true, hold_xmm);
  RUN_IF(true, hold_x87);
  RUN_IF(__builtin_cpu_supports("avx"), hold_ymm);
  RUN_IF(__builtin_cpu_supports("avx"), hold_x87_and_ymm);
  RUN_IF(__builtin_cpu_supports("avx512f"), hold_zmm);
  RUN_IF(__builtin_cpu_supports("avx512vl"), hold_high_xmm);
  RUN_IF(__builtin_cpu_supports("avx512bw"), hold_masks);
#else
  RUN_IF(true, hold_neon);
  RUN_IF(has_sve(), hold_sve);
#endif
}
