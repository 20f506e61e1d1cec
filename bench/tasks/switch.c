/* Prints the ns that the runtime's switch of stack and thread pointer takes, with no scheduler. */
// TIDY: -Iruntime
#include "arch/switch.h"

#include <stdio.h>
#include <time.h>

enum { SWITCHES = 400000, STACK_BYTES = 1 << 14 };

void nudge_arch_init(void);

static struct nudge_context near, far;

/* Both sides switch from this one place, as tasks do, so that each return is predicted. */
__attribute__((noinline)) static void bounce(struct nudge_context *from, struct nudge_context *to) {
#pragma clang loop unroll(disable)
  for (int done = 0; done < SWITCHES; done += 2)
    nudge_arch_switch(from, to, NULL);
}

struct nudge_context_exit nudge_context_main(void *unused) {
  (void)unused;
  for (;;)
    bounce(&far, &near);
}

static double time_switch(void) {
  struct timespec start, end;
  clock_gettime(CLOCK_MONOTONIC, &start);
  bounce(&near, &far);
  clock_gettime(CLOCK_MONOTONIC, &end);
  return ((double)(end.tv_sec - start.tv_sec) * 1e9 + (double)(end.tv_nsec - start.tv_nsec)) /
         SWITCHES;
}

int main(void) {
  static _Alignas(16) char stack[STACK_BYTES];
  nudge_arch_init();
  near.thread_pointer = __builtin_thread_pointer();
  /* The far side has no thread-local variables, so any other address will do as its block. */
  far = (struct nudge_context){(uintptr_t)(stack + STACK_BYTES) + NUDGE_CONTEXT_NEW, stack};
  time_switch();
  printf("%f\n", time_switch());
  return 0;
}
