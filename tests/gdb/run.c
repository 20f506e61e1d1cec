// gdb prints the stacks of threads under nudge run, whether they run or wait.
//
// RUN: nudge-cc -O1 -g %s -o %t
// RUN: gdb -nx -batch -iex 'set debuginfod enabled off' -iex 'set auto-load safe-path /' \
// RUN:   -ex run -ex 'nudge backtrace' --args nudge run --workers 1 -- %t 2>&1 | FileCheck %s
//
// CHECK-DAG: wait_in_thread_of_program ({{.*}}run.c
// CHECK-DAG: {{^#[0-9].*}} main ({{.*}}run.c

#include "../run/Inputs/threads.h"
#include <semaphore.h>

static sem_t never;
static int waiting;

static void *wait_in_thread_of_program(void *arg) {
  be_a_task();
  raise_flag(&waiting);
  sem_wait(&never);
  return arg;
}

int main(void) {
  sem_init(&never, 0, 0);
  start(wait_in_thread_of_program, NULL);
  await_flag(&waiting, 1);
  be_a_task();
  __builtin_trap();
}
