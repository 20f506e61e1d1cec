// The flag and safepoint modes share the planner, but count no work. Objects of two modes do not link.
//
// DEFINE: %{x86} = nudge-cc --target=x86_64-linux-gnu -O2 -fno-vectorize -S %s -o -
// RUN: %{x86} -fnudge-mode=flag | FileCheck %s -check-prefix=FLAG -implicit-check-not='{{(add|sub|mov)q .*, %%fs}}'
// RUN: %{x86} -fnudge-mode=safepoint | FileCheck %s -check-prefix=SAFE -implicit-check-not=%%fs
// RUN: not nudge-cc --target=aarch64-linux-gnu -fnudge-mode=safepoint -c %s -o %t.o 2>&1 \
// RUN:   | grep "safepoint mode supports 64-bit Linux on x86-64"
//
// RUN: nudge-cc -O2 -c %s -o %t.clock.o
// RUN: nudge-cc -O2 -c %s -o %t.flag.o -fnudge-mode=flag
// RUN: nudge-cc -O2 -c %s -o %t.main.o -fnudge-mode=flag -DMAIN
// RUN: for linker in bfd lld; do \
// RUN:   nudge-cc -fuse-ld=$linker -Wl,--gc-sections %t.main.o %t.flag.o -o %t && %t \
// RUN:   && not nudge-cc -fuse-ld=$linker %t.main.o %t.clock.o -o %t 2>&1 \
// RUN:   | grep all_objects_need_the_same_fnudge_mode || exit 1; done
//
// Nor do a program and a library run together, however that is loaded.
// RUN: nudge-cc -O2 -fPIC -shared %s -o %t.clock.so
// RUN: nudge-cc -O2 -fPIC -shared %s -o %t.flag.so -fnudge-mode=flag
// RUN: nudge-cc %t.main.o %t.flag.so -o %t && %t
// RUN: nudge-cc %t.main.o %t.clock.so -o %t && not --crash %t 2>&1 | FileCheck %s -check-prefix=MIXED
// RUN: nudge-cc %t.main.o %t.flag.o -o %t && %t %t.flag.so
// RUN: not --crash %t %t.clock.so 2>&1 | FileCheck %s -check-prefix=MIXED
// MIXED: nudge: the program was built with -fnudge-mode=flag, and {{.*}}clock.so without
//
// Bitcode brings its mode to the link.
// RUN: nudge-cc -O2 -c %s -o %t.thin.o -fnudge-mode=flag -flto=thin -DMAIN
// RUN: nudge-cc %t.thin.o %t.flag.o -o %t && %t
// RUN: not nudge-cc %t.thin.o %t.clock.o -o %t 2>&1 | grep all_objects_need_the_same_fnudge_mode

long sum(const long *numbers, long count);

#ifdef MAIN
#include <dlfcn.h>

int main(int argc, char **argv) {
  if (argc > 1 && !dlopen(argv[1], RTLD_NOW))
    return 1;
  const long numbers[] = {1, 2, -3};
  return (int)sum(numbers, 3);
}
#else
// A loop that the clock mode would chunk has a probe on its back edge.
// FLAG-LABEL: sum:
// FLAG: cmpq $0, %fs:(
// FLAG: Inner Loop Header
// FLAG: cmpq $0, %fs:(
// FLAG: __nudge_v1_probe_sse
// SAFE-LABEL: sum:
// SAFE: nopl 83(%rax)
// SAFE: Inner Loop Header
// SAFE: nopl 83(%rax)
long sum(const long *numbers, long count) {
  long total = 0;
  for (long i = 0; i < count; i++)
    total += numbers[i];
  return total;
}
#endif
