/* One thread: the stack runs in two handlers, which interrupt the miner and never each other. */
#include "../miner/miner.h"
#include "stack.h"

#include <err.h>
#include <nudge/nudge.h>
#include <stddef.h>

enum { SERVE_NS = 2000, TIMERS_NS = 10000000 };

static void serve(void *arg) {
  (void)arg;
  stack_serve();
}

static void run_timers(void *arg) {
  (void)arg;
  stack_run_timers();
}

int main(int argc, char **argv) {
  stack_open(argc, argv);
  if (nudge_every(SERVE_NS, serve, NULL) < 0 || nudge_every(TIMERS_NS, run_timers, NULL) < 0)
    errx(1, "no memory for the handlers");
  miner_run();
}
