// A task waits inside an allocator with one of its mutexes held, just as the worker needs to
// allocate in order to start other tasks.
//
// RUN: %clang -O2 -fno-builtin -fPIC -shared %S/Inputs/nesting.c -o %t.so
// RUN: nudge-cc -O2 -fno-builtin %s %t.so -o %t && %schedules %t
//
// The same without probes in the program itself, where its code cannot be told apart.
// RUN: %clang -O2 -fno-builtin -c %S/Inputs/nesting.c -o %t.o
// RUN: nudge-cc -O2 -fno-builtin %s %t.o -o %t.inside && %schedules %t.inside

#include "Inputs/tasks.h"

void hold_inner(void *is_held);

static void allocate(void *unused) {
  (void)unused;
  free(malloc(1));
}

static void first(void *unused) {
  int is_held = 0;
  party thread;
  begin(&thread, false, hold_inner, &is_held);
  await_flag(&is_held, 1);
  crowd(8, 0, allocate, unused);
  finish(&thread);
}

int main(void) {
  run(first, NULL);
}
