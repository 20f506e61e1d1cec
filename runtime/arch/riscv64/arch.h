/* riscv64: the counter, the floating-point environment and the thread pointer. */
#ifndef NUDGE_ARCH_H
#define NUDGE_ARCH_H

#include <stdint.h>

/* Linux keeps programs from reading `cycle`. */
static inline uint64_t nudge_arch_ticks(void) {
  uint64_t ticks;
  __asm__ volatile("rdtime %0" : "=r"(ticks));
  return ticks;
}

/* Ticks a second, or 0 if the rate has to be measured. */
static inline uint64_t nudge_arch_tick_rate(void) {
  return 0;
}

/* For the body of a loop that waits for another core. `pause` is a fence that orders nothing. */
static inline void nudge_arch_relax(void) {
  __asm__ volatile(".insn 0x0100000f");
}

/* Must run once before a stub saves registers for a handler. */
void nudge_arch_init(void);

/* Overwrites every register that a function may overwrite, and the floating-point status. */
void nudge_arch_scramble(void);

struct nudge_fenv {
  uint64_t modes_and_flags;
};

/* Saves the environment and selects the default modes. */
static inline void nudge_fenv_enter(struct nudge_fenv *saved) {
  __asm__ volatile("fscsr %0, zero" : "=r"(saved->modes_and_flags));
}

static inline void nudge_fenv_leave(const struct nudge_fenv *saved) {
  __asm__ volatile("fscsr %0" : : "r"(saved->modes_and_flags));
}

/* Lays out a stack, whose top is aligned, so that a switch to the result calls `entry`. */
static inline uintptr_t nudge_arch_first_frame(void *top, void (*entry)(void)) {
  struct frame {
    void (*ra)(void);
    uint64_t rest[25];
  } *frame = (struct frame *)top - 1;
  *frame = (struct frame){.ra = entry};
  return (uintptr_t)frame;
}

/* The functions below work before libc has given the thread a thread pointer. */

static inline long nudge_arch_syscall(long number, long a, long b, long c, long d, long e, long f) {
  register long a7 __asm__("a7") = number;
  register long a0 __asm__("a0") = a;
  register long a1 __asm__("a1") = b;
  register long a2 __asm__("a2") = c;
  register long a3 __asm__("a3") = d;
  register long a4 __asm__("a4") = e;
  register long a5 __asm__("a5") = f;
  __asm__ volatile("ecall"
                   : "+r"(a0)
                   : "r"(a7), "r"(a1), "r"(a2), "r"(a3), "r"(a4), "r"(a5)
                   : "memory");
  return a0;
}

static inline void *nudge_arch_early_thread_pointer(void) {
  void *pointer;
  __asm__ volatile("mv %0, tp" : "=r"(pointer));
  return pointer;
}

static inline void nudge_arch_set_early_thread_pointer(void *pointer) {
  __asm__ volatile("mv tp, %0" : : "r"(pointer) : "memory");
}

/* Sets `offset` to the distance from the thread pointer to the variable called `name`. */
#define NUDGE_ARCH_TLS_OFFSET(offset, name) __asm__("la.tls.ie %0, " name : "=r"(offset))

#endif
