// Gaps that the program asks for: a disabled section, a slow handler, and one long call of a
// function with no probes.
//
// RUN: nudge-cc -O2 -g %s -o %t
// RUN: nudge profile -- %t section 2>&1 | FileCheck %s --check-prefixes=CHECK,SECTION
// RUN: nudge profile -- %t handler 2>&1 | FileCheck %s --check-prefixes=CHECK,HANDLER
// RUN: nudge profile -- %t once 2>&1 | FileCheck %s --check-prefixes=CHECK,ONCE
// RUN: nudge profile --interval 1ms -- %t once 2>&1 | FileCheck %s --check-prefixes=CHECK,ONCE
#include "Inputs/work.h"

#include <nudge/nudge.h>

// CHECK: lost longest samples

static void update(void) {
  // SECTION-NEXT: masked.c:[[@LINE+1]] in update, a nudge_disable section
  nudge_disable(0);
  compute(1000);
  nudge_disable(0);
  compute(100000);
  nudge_enable(0);
  nudge_enable(0);
}

static void tick(void *unused) {
  (void)unused;
  // HANDLER-NEXT: in {{tick|compute}}, in a handler or a callback that holds interrupts off
  compute(200000);
}

NUDGE_NO_PROBES __attribute__((noinline)) static void checksum(void) {
  compute(20000000);
}

int main(int argc, char **argv) {
  const char *mode = argv[argc - 1];
  if (strcmp(mode, "handler") == 0)
    nudge_every(2000000, tick, NULL);
  while (cpu_seconds() < 0.25) {
    if (strcmp(mode, "section") == 0)
      update();
    compute(100000);
  }
  if (strcmp(mode, "once") == 0) {
    // ONCE-NEXT: masked.c:[[@LINE+1]] in main, calling checksum, which has no probes
    checksum();
  }
  compute(100000);
}
