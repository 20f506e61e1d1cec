/*
 * Linked into PostgreSQL's programs. Each backend inherits the handler from the postmaster, and
 * logs how often it was called as it exits.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <nudge/nudge.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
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

static void report(void) {
  (void)fprintf(stderr, "handler: %llu calls in %.0f us\n", (unsigned long long)calls,
                (double)clock() * 1e6 / CLOCKS_PER_SEC);
}

/* Only the server reports, since the tests compare all that psql prints. */
__attribute__((constructor)) static void start(void) {
  if (nudge_every(PERIOD_NS, count, NULL) < 0 || pthread_atfork(NULL, NULL, restart_count) != 0)
    abort();
  if (strcmp(program_invocation_short_name, "postgres") == 0 && atexit(report) != 0)
    abort();
}
