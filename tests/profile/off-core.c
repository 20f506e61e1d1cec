// Time off the core is no line's fault. Two threads share a core and spend their time in quick
// library calls, where preemption, timer interrupts and the hypervisor all find them.
//
// RUN: nudge-cc -O2 -g %s -o %t
// RUN: %S/Inputs/one-core.sh nudge profile --json --output %t.json -- %t
// RUN: %python %S/Inputs/check_off_core.py %t.json
// RUN: nudge profile -- %t 2>&1 | FileCheck %s
#include "Inputs/work.h"

#include <pthread.h>
#include <unistd.h>

static const char *volatile number = "1234567890123";

static void *convert(void *unused) {
  while (cpu_seconds() < 0.4)
    for (int i = 0; i < 100000; i++)
      sink = strtoul(number, NULL, 10);
  return unused;
}

// CHECK-NOT: strtoul
// CHECK: Blocked, off the core
int main(void) {
  pthread_t other;
  pthread_create(&other, NULL, convert, NULL);
  convert(NULL);
  pthread_join(other, NULL);
  for (int i = 0; i < 10; i++) {
    // CHECK: off-core.c:[[@LINE+1]] in main, calling usleep
    usleep(20000);
    compute(10000);
  }
}
