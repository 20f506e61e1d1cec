/* Stops a computation after a fixed amount of work: at the same step in every run. */
#include <nudge/nudge.h>
#include <stdbool.h>
#include <stdio.h>

static volatile bool out_of_fuel;

static void stop(void *arg, uint64_t work) {
  (void)arg;
  (void)work;
  out_of_fuel = true;
}

int main(void) {
  if (nudge_every_work(1000000, stop, NULL) < 0)
    return 1;

  double pi = 0;
  long terms = 0;
  for (; !out_of_fuel; terms++)
    pi += (terms % 2 ? -4.0 : 4.0) / (double)(2 * terms + 1);

  printf("pi is about %.4f, from %ld terms\n", pi, terms);
  return 0;
}
