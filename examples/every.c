/* Reports on a long loop, which has no call and no check of its own. */
#include <nudge/nudge.h>
#include <stdio.h>

static volatile unsigned long reached;

static void report(void *label) {
  printf("%s %lu\n", (const char *)label, reached);
}

int main(void) {
  const int id = nudge_every(10000000 /* 10 ms */, report, "checking");
  if (id < 0)
    return 1;

  unsigned long steps = 0;
  for (unsigned long start = 1; start <= 1000000; start++) {
    reached = start;
    for (unsigned long n = start; n != 1; steps++)
      n = n % 2 ? 3 * n + 1 : n / 2;
  }

  nudge_cancel(id);
  printf("%lu Collatz steps\n", steps);
  return 0;
}
