// Gaps of some tens of microseconds are ranked by the time that they take.
//
// RUN: nudge-cc -O2 -g %s -o %t && nudge profile -- %t 2>&1 | FileCheck %s
// RUN: %S/Inputs/one-core.sh nudge profile -- %t 2>&1 | FileCheck %s
#include "Inputs/work.h"

#include <nudge/nudge.h>

// A wait on the clock takes as long on any machine.
NUDGE_NO_PROBES __attribute__((noinline)) static void spin(long ns) {
  struct timespec start;
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &start);
  do {
    compute(300);
    clock_gettime(CLOCK_MONOTONIC, &now);
  } while (((now.tv_sec - start.tv_sec) * 1000000000) + now.tv_nsec - start.tv_nsec < ns);
}

// CHECK: lost longest samples
int main(void) {
  while (cpu_seconds() < 1) {
    for (int i = 0; i < 100; i++) {
      // CHECK-NEXT: short-gaps.c:[[@LINE+1]] in main, calling spin, which has no probes
      spin(50000);
      compute(4000);
      // CHECK-NEXT: short-gaps.c:[[@LINE+1]] in main, calling spin, which has no probes
      spin(20000);
      compute(4000);
      spin(500);
      compute(4000);
    }
  }
}
// CHECK-NOT: in main, calling spin
