/* aarch64: the cycle counter, the floating-point environment and the thread pointer. */
#ifndef NUDGE_ARCH_H
#define NUDGE_ARCH_H

#include <stdint.h>

static inline uint64_t nudge_arch_ticks(void) {
  uint64_t ticks;
  __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
  return ticks;
}

/* Ticks a second, or 0 if the rate has to be measured. */
static inline uint64_t nudge_arch_tick_rate(void) {
  uint64_t rate;
  __asm__("mrs %0, cntfrq_el0" : "=r"(rate));
  return rate;
}

/* For the body of a loop that waits for another core. */
static inline void nudge_arch_relax(void) {
  __asm__ volatile("isb");
}

/* Must run once before a stub saves registers for a handler. */
void nudge_arch_init(void);

/* Overwrites every register that a function may overwrite, and the floating-point status. */
void nudge_arch_scramble(void);

struct nudge_fenv {
  uint64_t control;
  uint64_t status;
};

/*
 * Saves the environment and selects the default modes. FPCR and FPSR go by their numbers, which
 * assemble in a file that is built without floating point.
 */
static inline void nudge_fenv_enter(struct nudge_fenv *saved) {
  __asm__ volatile("mrs %0, s3_3_c4_c4_0; mrs %1, s3_3_c4_c4_1"
                   : "=r"(saved->control), "=r"(saved->status));
  if (__builtin_expect(saved->control != 0, 0))
    __asm__ volatile("msr s3_3_c4_c4_0, xzr");
}

static inline void nudge_fenv_leave(const struct nudge_fenv *saved) {
  struct nudge_fenv now;
  __asm__ volatile("mrs %0, s3_3_c4_c4_0; mrs %1, s3_3_c4_c4_1"
                   : "=r"(now.control), "=r"(now.status));
  if (__builtin_expect(now.control != saved->control, 0))
    __asm__ volatile("msr s3_3_c4_c4_0, %0" : : "r"(saved->control));
  if (__builtin_expect(now.status != saved->status, 0))
    __asm__ volatile("msr s3_3_c4_c4_1, %0" : : "r"(saved->status));
}

/* Lays out a stack, whose top is aligned, so that a switch to the result calls `entry`. */
static inline uintptr_t nudge_arch_first_frame(void *top, void (*entry)(void)) {
  struct frame {
    void *x29;
    void (*x30)(void);
    uint64_t rest[20];
  } *frame = (struct frame *)top - 1;
  *frame = (struct frame){.x30 = entry};
  return (uintptr_t)frame;
}

/* The functions below work before libc has given the thread a thread pointer. */

static inline long nudge_arch_syscall(long number, long a, long b, long c, long d, long e, long f) {
  register long x8 __asm__("x8") = number;
  register long x0 __asm__("x0") = a;
  register long x1 __asm__("x1") = b;
  register long x2 __asm__("x2") = c;
  register long x3 __asm__("x3") = d;
  register long x4 __asm__("x4") = e;
  register long x5 __asm__("x5") = f;
  __asm__ volatile("svc #0"
                   : "+r"(x0)
                   : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                   : "memory");
  return x0;
}

static inline void *nudge_arch_early_thread_pointer(void) {
  void *pointer;
  __asm__ volatile("mrs %0, tpidr_el0" : "=r"(pointer));
  return pointer;
}

static inline void nudge_arch_set_early_thread_pointer(void *pointer) {
  __asm__ volatile("msr tpidr_el0, %0" : : "r"(pointer) : "memory");
}

/* Sets `offset` to the distance from the thread pointer to the variable called `name`. */
#define NUDGE_ARCH_TLS_OFFSET(offset, name)                                                        \
  __asm__("adrp %0, :gottprel:" name "; ldr %0, [%0, :gottprel_lo12:" name "]" : "=r"(offset))

#endif
