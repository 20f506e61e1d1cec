/*
 * Linked into PostgreSQL's programs. Each backend inherits the handler from the postmaster, and
 * logs how often it was called as it exits.
 */
#include <nudge/nudge.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { PERIOD_NS = 2000 };

static volatile uint64_t calls;

static void count(void *arg) {
  (void)arg;
  calls++;
}

static void restart_count(void) {
  calls = 0;
}

__attribute__((constructor)) static void start(void) {
  if (nudge_every(PERIOD_NS, count, NULL) < 0 || pthread_atfork(NULL, NULL, restart_count) != 0)
    abort();
}

__attribute__((destructor)) static void report(void) {
  if (getenv("REPORT_HANDLER"))
    (void)fprintf(stderr, "handler: %llu calls in %.0f us\n", (unsigned long long)calls,
                  (double)clock() * 1e6 / CLOCKS_PER_SEC);
}
