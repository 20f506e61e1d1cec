// An interrupt arrives just after a chain of 20 misses is fetched, which takes 3,200 cycles.
// Draining waits for the chain, tracking only if it feeds the stack pointer, and flushing never.
// RUN: %static-cc %s -o %t
// RUN: nudge sim %t | FileCheck %s --check-prefixes=CHECK,OTHER
// RUN: nudge sim %t stack | FileCheck %s --check-prefixes=CHECK,STACK
// CHECK: flush {{.*}} 4{{[0-4][0-9]$}}
// CHECK: drain {{.*}} 3{{[0-9][0-9][0-9]$}}
// OTHER: track {{.*}} 1{{[0-9][0-9]$}}
// STACK: track {{.*}} 3{{[0-9][0-9][0-9]$}}
//
// A narrow squash makes the flush longer.
// RUN: nudge sim --set squash_width=1 --mechanisms flush %t | FileCheck %s --check-prefix=NARROW
// NARROW: flush {{.*}} 4{{[6-9][0-9]$}}
#include <nudge/xui.h>

static char cold[2][20 * 4160];
static volatile int handled;

XUI_HANDLER static void handle(struct xui_frame *frame, uint64_t vector) {
  (void)frame;
  (void)vector;
  handled = 1;
}

#define CHAIN(end)                                                                                 \
  __asm__ volatile(".rept 20; mov (%0), %%rax; lea 4160(%0, %%rax), %0; .endr; add %%rax, " end    \
                   : "+r"(at)                                                                      \
                   :                                                                               \
                   : "rax", "rdx", "cc")

__attribute__((noinline)) static void interrupt_a_chain(char *at, int feeds_stack) {
  handled = 0;
  xui_set_timer(xui_now() + 60, XUI_ONE_SHOT);
  if (feeds_stack) // NOLINT(bugprone-branch-clone): it does not compare assembly.
    CHAIN("%%rsp");
  else
    CHAIN("%%rdx");
  while (!handled)
    ;
}

int main(int argc, char **argv) {
  (void)argv;
  xui_register_handler(handle);
  xui_enable_timer(0);
  xui_stui();
  interrupt_a_chain(cold[0], argc > 1); // Brings the code into the cache.
  xui_measure_begin();
  interrupt_a_chain(cold[1], argc > 1);
}
