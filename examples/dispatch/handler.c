/* One thread: the body of the polling loop is a handler, and the miner has the rest of the time. */
#include "../miner/miner.h"
#include "dispatcher.h"

#include <err.h>
#include <nudge/nudge.h>
#include <sys/param.h>
#include <time.h>

enum { INTERVAL_NS = 4000, MAX_CREDIT_NS = 200000 };

static int64_t now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

/*
 * After slow handlers, nudge gives the program a quarter of the time that they took. So a handler
 * that returned at each lull could have only 80% of the core. This one stays for as long as the
 * load needs more than that: time with a backlog earns it a quarter as much time without one.
 */
static void dispatch(void *arg) {
  (void)arg;
  if (!dispatcher_poll())
    return;
  for (int64_t credit = 0;;) {
    int64_t busy_from = now_ns();
    while (dispatcher_poll())
      if (miner_is_stopping())
        return;
    int64_t lull_from = now_ns(), lull = 0;
    credit = MIN(credit + (lull_from - busy_from) / 4, MAX_CREDIT_NS);
    while (!dispatcher_poll()) {
      lull = now_ns() - lull_from;
      if (lull > credit || miner_is_stopping())
        return;
    }
    credit -= lull;
  }
}

int main(int argc, char **argv) {
  dispatcher_open(argc, argv);
  if (nudge_every(INTERVAL_NS, dispatch, NULL) < 0)
    errx(1, "no memory for the handler");
  miner_run();
}
