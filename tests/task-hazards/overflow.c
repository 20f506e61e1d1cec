// A stack overflow stops the program with a message that names the task.
//
// RUN: ulimit -c 0
// RUN: nudge-cc -O2 %s -o %t && nudge-cc -O0 -static %s -o %t.static
// RUN: %schedules sh -c 'not --crash "$0" recursion 2>&1 | FileCheck "$1"' %t %s
// RUN: %schedules sh -c 'not --crash "$0" frame 2>&1 | FileCheck "$1"' %t %s
// RUN: not --crash %t.static frame 2>&1 | FileCheck %s
//
// CHECK-DAG: nudge:
// CHECK-DAG: stack
// CHECK-DAG: glutton

#include "../posix/Inputs/tasks.h"
#include <string.h>

static volatile bool for_ever = true;

NOINLINE static int recur(int depth) {
  volatile int mark = depth;
  return for_ever ? recur(depth + 1) + mark : 0;
}

/* It touches only the far end, which may lie in the stack of another task. */
NOINLINE static int use_one_frame(void) {
  char frame[1 << 20];
  char *volatile far_end = frame;
  return *far_end = 1;
}

static void overflow(void *how) {
  nudge_set_name("glutton");
  _exit(strcmp(how, "frame") == 0 ? use_one_frame() : recur(0));
}

static void be_neighbour(void *unused) {
  (void)unused;
  nudge_sleep(NUDGE_FOREVER);
}

static void first(void *how) {
  for (int i = 0; i < 20; i++) {
    spawn(i == 10 ? overflow : be_neighbour, how);
    nudge_yield();
  }
}

int main(int argc, char **argv) {
  EXPECT(argc == 2);
  run(first, argv[1]);
}
