// An allocator without probes, inside the program, nests its mutexes while threads start.
//
// RUN: %clang -O2 -fno-builtin -c %S/../posix/Inputs/nesting.c -o %t.o
// RUN: nudge-cc -O2 -fno-builtin %s %t.o -o %t && %as-threads --takeover %t

#include "Inputs/threads.h"

void hold_inner(void *is_held);

enum { THREADS = 6 };

static int is_held;

static void *hold(void *arg) {
  be_a_task();
  hold_inner(&is_held);
  return arg;
}

static void *allocate(void *arg) {
  be_a_task();
  await_flag(&is_held, 1);
  free(malloc(1));
  begin_threads();
  return arg;
}

int main(void) {
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++)
    threads[i] = start(i == THREADS / 2 ? hold : allocate, NULL);
  for (int i = 0; i < THREADS; i++)
    finish(threads[i]);
  say("the end");
}
