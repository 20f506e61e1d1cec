// A slow library call is named with its line, though cheap calls and other loops come between it
// and the probe where the budget ends.
//
// RUN: nudge-cc -O2 -g %s -o %t && nudge profile -- %t 2>&1 | FileCheck %s
// RUN: %S/Inputs/one-core.sh nudge profile -- %t 2>&1 | FileCheck %s
// RUN: nudge-cc -O0 -g %s -o %t && nudge profile -- %t 2>&1 | FileCheck %s
// RUN: nudge-cc -O2 -g -static %s -o %t && nudge profile -- %t 2>&1 | FileCheck %s
// RUN: nudge-cc -O2 -g -fno-plt -no-pie %s -o %t && nudge profile -- %t 2>&1 | FileCheck %s
// RUN: nudge-cc -O2 -g -flto -fuse-ld=lld %s -o %t && nudge profile -- %t 2>&1 | FileCheck %s
// RUN: nudge-cc -O2 %s -o %t && nudge profile -- %t 2>&1 | FileCheck %s --check-prefix=BARE
// RUN: llvm-strip %t && nudge profile -- %t 2>&1 | FileCheck %s --check-prefix=STRIPPED
#include "Inputs/work.h"

// CHECK: nudge profile of {{.*}} intervals on 1 thread, 5.00 us requested
// CHECK: p50 {{.*}} p90 {{.*}} p99 {{.*}} p99.9 {{.*}} max {{.*}} mean
// CHECK: {{[0-9.]+ us - [0-9.]+ us +[0-9,]+ +[0-9.]+% +#+$}}
// CHECK: Causes of gaps on the core
// CHECK-NEXT: lost longest samples

// BARE: lost longest samples
// BARE-NEXT: {{[0-9]}} parse, calling strlen
// BARE: Build with -g

// STRIPPED: lost longest samples
// STRIPPED-NEXT: call.c.tmp+0x{{[0-9a-f]+}}, calling strlen
// STRIPPED: Build with -g

static char *volatile text;
static const char *volatile word = "word";

__attribute__((noinline)) static void parse(void) {
  sink = strlen(word);
  // CHECK-NEXT: call.c:[[@LINE+1]] in parse, calling strlen
  sink = strlen(text);
  sink = strchr(word, 'r') != NULL;
}
// CHECK-NOT: call.c:[[@LINE-5]] in
// CHECK-NOT: calling strchr
// CHECK-NOT: Build with -g

int main(void) {
  text = make_text(16384);
  while (cpu_seconds() < 0.25) {
    parse();
    compute(50000);
  }
}
