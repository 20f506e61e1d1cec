// What probes become in the polled and kernel modes.
//
// DEFINE: %{riscv} = nudge-cc --target=riscv64-linux-gnu -O2 -S %s -o -
// RUN: %{riscv} -fnudge-mode=kernel | FileCheck %s -check-prefixes=GP,KERNEL
// RUN: %{riscv} -fnudge-mode=polled | FileCheck %s -check-prefixes=GP,POLLED
// RUN: %{riscv} | FileCheck %s -check-prefix=CLOCK -implicit-check-not=.note.nudge
// RUN: %{riscv} -fnudge-mode=kernel -fnudge-mode=none | not grep nudge_v1
//
// The mode travels in bitcode, and an assembly file may be given it too.
// RUN: %{riscv} -fnudge-mode=kernel -emit-llvm > %t.ll
// RUN: nudge-cc --target=riscv64-linux-gnu -O2 -S %t.ll -o - | grep probe_kernel
// RUN: echo nop | nudge-cc -Werror -fnudge-mode=polled -c -x assembler - -o %t.o
//
// RUN: not nudge-cc -fnudge-mode=fast -c %s 2>&1 | FileCheck %s -check-prefix=UNKNOWN
// RUN: not nudge-cc --target=x86_64-linux-gnu -fnudge-mode=kernel -c %s -o %t.o 2>&1 \
// RUN:   | FileCheck %s -check-prefix=TARGET
// RUN: not nudge-cc -fnudge-mode=polled -shared %s -o %t.so 2>&1 | FileCheck %s -check-prefix=SHARED
// UNKNOWN: error: unknown mode in '-fnudge-mode=fast'
// TARGET: error: nudge's kernel mode supports Linux on riscv64, not the target 'x86_64
// SHARED: error: the polled mode is for programs and static libraries

int other(int);

// Only a program can be called back from a loop that has no probes.
// GP-LABEL: leaf:
// KERNEL-NOT: gp
// POLLED: addi gp, gp, -
// GP: .Lfunc_end0
int leaf(int x) {
  return (x * 3) + 1;
}

// GP-LABEL: caller:
// GP: addi gp, gp, -
// GP: bltz gp,
// KERNEL: call t0, __nudge_v1_probe_kernel
// POLLED: call t0, __nudge_v1_probe_polled
// CLOCK: __nudge_v1_probe_float
int caller(int x) {
  return other(x) + 1;
}

// GP-LABEL: entry:
// KERNEL-NOT: gp
// POLLED: gp
// GP: .Lfunc_end2
__attribute__((section(".noinstr.text"))) void entry(void) {
  while (other(0))
    ;
}

// A polled program copies a counted loop, where the other modes run it in chunks.
// GP-LABEL: sum:
// KERNEL: sub gp, gp,
// POLLED-NOT: sub gp, gp,
// POLLED-COUNT-8: ld
// POLLED: addi gp, gp, -
long sum(const long *values, long count) {
  long total = 0;
  for (long i = 0; i < count; i++)
    total += values[i];
  return total;
}

// POLLED: .section .note.nudge
// KERNEL-NOT: .note.nudge
