// Probed code is to blame where it is far slower than its charge: here each page is new.
//
// RUN: nudge-cc -O2 -g %s -o %t && nudge profile -- %t 2>&1 | FileCheck %s
#include "Inputs/work.h"

#include <sys/mman.h>

enum { SIZE = 2 << 20, PAGE = 4096 };

int main(void) {
  volatile char *memory =
      mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise((void *)memory, SIZE, MADV_NOHUGEPAGE);
  while (cpu_seconds() < 0.4) {
    compute(50000);
    for (int i = 0; i < SIZE; i += PAGE) {
      // CHECK: faults.c:[[@LINE+1]] in main, page faults or slow instructions
      memory[i] = 1;
    }
    compute(50000);
    madvise((void *)memory, SIZE, MADV_DONTNEED);
  }
}
