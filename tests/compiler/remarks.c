// Each kind of probe goes where it should, and the remark says why.
// RUN: nudge-cc -O2 -fno-vectorize -fno-unroll-loops -Rpass=nudge -fno-caret-diagnostics -c %s \
// RUN:   -mllvm -nudge-rounds -o %t.o 2>&1 | sort -t: -k2,2n -k5 -s \
// RUN:   | FileCheck %s --implicit-check-not=remark

#include <nudge/nudge.h>
#include <unistd.h>

#define LOCAL __attribute__((noinline)) static

void unknown(void);
volatile int sink;

LOCAL void bounded(void) {
  // CHECK: remarks.c:[[#@LINE+1]]:{{.*}} no probe in a loop of at most 8 iterations
  for (int i = 0; i < 8; i++)
    sink = i;
}

LOCAL void counted(int *a, long n) {
  // CHECK: remarks.c:[[#@LINE+1]]:{{.*}} probe before a counted loop
  for (long i = 0; i < n; i++)
    a[i] += sink;
}

LOCAL long searching(const int *a, long n) {
  // CHECK: remarks.c:[[#@LINE+1]]:{{.*}} probe in a loop with a counter, after each 64 iterations
  for (long i = 0; i < n; i++)
    if (a[i] == sink)
      return i;
  return -1;
}

LOCAL const char *tight(const char *p) {
  // CHECK: remarks.c:[[#@LINE+1]]:{{.*}} probe in a tight loop, once in 4 iterations
  while (*p++ != 'x')
    ;
  return p;
}

LOCAL void calling(void) {
  // CHECK: remarks.c:[[#@LINE+1]]:{{.*}} probe on the back edge of a loop
  while (sink)
    unknown();
}

// A proven bound is not enough where each iteration may wait for memory.
LOCAL void *chasing(void **p) {
  // CHECK: remarks.c:[[#@LINE+1]]:{{.*}} probe before a counted loop
  for (int i = 0; i < 200; i++)
    p = (void **)*p;
  return (void *)p;
}

// CHECK: remarks.c:[[#@LINE+2]]:{{.*}} probe at the entry
__attribute__((noinline)) void visible(void) {
  sink = 1;
}

LOCAL void covered(void) {
  // CHECK: remarks.c:[[#@LINE+1]]:{{.*}} no probe in a loop that meets another
  while (sink)
    visible();
}

LOCAL void recursive(int depth) {
  if (depth == 0)
    return;
  // CHECK: remarks.c:[[#@LINE+1]]:{{.*}} probe before a recursive call
  recursive(depth - 1);
  // CHECK: remarks.c:[[#@LINE+1]]:{{.*}} probe after a recursive call
  sink = depth;
}

LOCAL void sleeping(void) {
  usleep(1);
  // CHECK: remarks.c:[[#@LINE+1]]:{{.*}} probe after a call that may sleep
  sink = 1;
}

NUDGE_NO_PROBES void exempt(int *a, long n, void **p) {
  while (sink)
    ;
  bounded();
  counted(a, n);
  sink = (int)searching(a, n);
  sink = (int)(tight((const char *)a) - (const char *)a);
  calling();
  *p = chasing(p);
  covered();
  recursive((int)n);
  sleeping();
}
