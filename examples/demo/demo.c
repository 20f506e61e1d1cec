/*
 * Runs each computation as plain clang built it, and as nudge-cc built it with a handler every
 * 5 us. Prints what the interrupts cost and how evenly they came.
 *
 * Usage: demo [ROUNDS]
 */
#include "workloads.h"

#include <inttypes.h>
#include <nudge/nudge.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { PERIOD_NS = 5000, DEFAULT_ROUNDS = 25, MAX_INTERVALS = 1 << 20 };

/* The handler's. Others read it only while no handler is registered. */
static struct {
  uint64_t last_ns;
  size_t count;
  uint64_t ns[MAX_INTERVALS];
} intervals;

static uint64_t now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static void note_interval(void *unused) {
  (void)unused;
  const uint64_t now = now_ns();
  if (intervals.count < MAX_INTERVALS)
    intervals.ns[intervals.count++] = now - intervals.last_ns;
  intervals.last_ns = now;
}

/* Returns the checksum, and keeps the shortest time: other programs can only add to it. */
static uint64_t run_timed(const struct workload *workload, uint64_t *best_ns) {
  const uint64_t start = now_ns();
  const uint64_t checksum = workload->run();
  const uint64_t taken = now_ns() - start;
  if (taken < *best_ns)
    *best_ns = taken;
  return checksum;
}

static uint64_t run_interrupted(const struct workload *workload, uint64_t *best_ns) {
  intervals.last_ns = now_ns();
  const int id = nudge_every(PERIOD_NS, note_interval, NULL);
  if (id < 0) {
    fprintf(stderr, "nudge_every: %s\n", strerror(-id));
    exit(1);
  }
  const uint64_t checksum = run_timed(workload, best_ns);
  nudge_cancel(id);
  return checksum;
}

static int ascending(const void *a, const void *b) {
  const uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
  return (x > y) - (x < y);
}

static double percentile_us(size_t percent) {
  const size_t rank = intervals.count * percent / 100;
  return (double)intervals.ns[rank] / 1e3;
}

static void compare(const struct workload *plain, const struct workload *probed, long rounds) {
  uint64_t plain_ns = UINT64_MAX, probed_ns = UINT64_MAX;
  intervals.count = 0;
  for (long round = 0; round < rounds; round++) {
    const uint64_t expected = run_timed(plain, &plain_ns);
    const uint64_t got = run_interrupted(probed, &probed_ns);
    if (got != expected) {
      fprintf(stderr, "%s: the result is %" PRIu64 ", not %" PRIu64 "\n", plain->name, got,
              expected);
      exit(1);
    }
  }
  if (intervals.count == 0) {
    fprintf(stderr, "%s: no interrupt came\n", plain->name);
    exit(1);
  }
  qsort(intervals.ns, intervals.count, sizeof *intervals.ns, ascending);
  printf("%-14s %6.2f ms %6.2f ms %+6.1f%% %11zu %6.2f us %6.2f us\n", plain->name,
         (double)plain_ns / 1e6, (double)probed_ns / 1e6,
         100 * ((double)probed_ns / (double)plain_ns - 1), intervals.count, percentile_us(50),
         percentile_us(99));
  fflush(stdout);
}

int main(int argc, char **argv) {
  char *rest = "";
  const long rounds = argc > 1 ? strtol(argv[1], &rest, 10) : DEFAULT_ROUNDS;
  if (argc > 2 || *rest != '\0' || rounds < 1) {
    fputs("usage: demo [ROUNDS], where ROUNDS is a whole number above zero\n", stderr);
    return 2;
  }

  printf("\nA handler every %d us, against plain clang -O2. Best of %ld interleaved runs.\n\n",
         PERIOD_NS / 1000, rounds);
  printf("%-14s %9s %9s %7s %11s %9s %9s\n", "", "plain", "nudge", "cost", "interrupts", "median",
         "p99");
  for (size_t i = 0; i < WORKLOAD_COUNT; i++)
    compare(&plain_workloads[i], &probed_workloads[i], rounds);
  puts(
      "\nBoth builds gave the same results. The cost includes the handler, which reads the clock;\n"
      "median and p99 are of the intervals that it saw.");
  return 0;
}
