/*
 * Linked into each random program. WORK_UNITS and PERIOD_NS in the environment each start a
 * handler. At exit, a digest of the clocks at which the first one ran goes to standard error.
 */
#include <nudge/nudge.h>
#include <stdio.h>
#include <stdlib.h>

static uint64_t digest;

static void on_work(void *arg, uint64_t clock) {
  (void)arg;
  digest = (digest * 31) + clock;
}

static void on_time(void *arg) {
  char text[32];
  (void)snprintf(text, sizeof text, "%p", arg);
}

NUDGE_NO_PROBES __attribute__((constructor)) static void start_handlers(void) {
  const char *units = getenv("WORK_UNITS");
  if (units && nudge_every_work(strtoul(units, NULL, 10), on_work, NULL) < 0)
    abort();
  const char *period = getenv("PERIOD_NS");
  if (period && nudge_every(strtoul(period, NULL, 10), on_time, NULL) < 0)
    abort();
}

NUDGE_NO_PROBES __attribute__((destructor)) static void print_digest(void) {
  (void)fprintf(stderr, "%lx\n", digest);
}
