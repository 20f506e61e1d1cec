// Under LTO a small function in another file is paid for by its caller, at its real cost.
// DEFINE: %{build} = nudge-cc -O2 -gline-tables-only %s %S/Inputs/mix.c -o %t
// RUN: %{build} -Rpass=nudge 2>&1 | FileCheck %s --check-prefix=APART
// RUN: %{build} -flto -Wl,-mllvm,-pass-remarks=nudge 2>&1 \
// RUN:   | FileCheck %s --check-prefix=WHOLE --implicit-check-not=mix.c

unsigned mix(unsigned x, unsigned y);
volatile unsigned state = 1;

int main(void) {
  // APART-DAG: across-files.c:[[#@LINE+3]]:{{.*}} back edge of a loop; charge {{[1-4][0-9]}} [
  // APART-DAG: mix.c:{{.*}} probe at the entry
  // WHOLE: across-files.c:[[#@LINE+1]]:{{.*}} back edge of a loop; charge 1{{[0-9][0-9]$}}
  while (state)
    state = mix(state, state);
  return 0;
}
