// However the program ends, the report comes and the status is the program's. Here it ends in the
// middle of a gap.
//
// RUN: nudge-cc -O2 -g %s -o %t
// RUN: %python %S/Inputs/check_endings.py %t
#include "Inputs/work.h"

#include <nudge/nudge.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static volatile sig_atomic_t interrupts;

static void count(int number) {
  (void)number;
  interrupts = interrupts + 1;
}

NUDGE_NO_PROBES __attribute__((noinline)) static void stall(double seconds) {
  for (const double end = cpu_seconds() + seconds; cpu_seconds() < end;)
    compute(1000000);
}

NUDGE_NO_PROBES __attribute__((noinline)) static void end_by(const char *how) {
  stall(0.1);
  if (strcmp(how, "_exit") == 0)
    _exit(7);
  if (strcmp(how, "crash") == 0)
    raise(SIGSEGV);
  if (strcmp(how, "kill") == 0)
    raise(SIGKILL);
  if (strcmp(how, "catch") == 0)
    signal(SIGINT, count);
  puts("ready");
  fflush(stdout);
  while (!interrupts)
    compute(1000);
  stall(0.05);
  exit(interrupts);
}

int main(int argc, char **argv) {
  compute(1000000);
  end_by(argv[argc - 1]);
}
