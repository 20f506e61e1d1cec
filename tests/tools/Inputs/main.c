/* Succeeds only if spin() has probes. Otherwise the alarm kills it. */
#include "spin.h"

#include <nudge/nudge.h>
#include <unistd.h>

static volatile int ticks;

static void tick(void *arg) {
  (void)arg;
  ticks = ticks + 1;
}

int main(void) {
  alarm(10);
  if (nudge_every(5000, tick, 0) < 0)
    return 1;
  spin(&ticks, 100);
  return 0;
}
