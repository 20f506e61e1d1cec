// libc's string functions have no symbols. They are named even where the call does not say.
//
// RUN: nudge-cc -O2 -g %s -o %t && nudge profile -- %t 2>&1 | FileCheck %s
#include "Inputs/work.h"

static size_t (*volatile measure)(const char *) = strlen;
static char *volatile text;

// The tail call leaves no frame, so the line is the caller's.
__attribute__((noinline)) static void *find(void) {
  return strchr(text, '!');
}

int main(void) {
  text = make_text(16384);
  while (cpu_seconds() < 0.3) {
    // CHECK-DAG: indirect.c:[[@LINE+1]] in main, calling strlen (libc.so.6)
    sink = measure(text);
    compute(20000);
    // CHECK-DAG: indirect.c:[[@LINE+1]] in main, calling strchr (libc.so.6)
    sink = find() != NULL;
    compute(20000);
  }
}
