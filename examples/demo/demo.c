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

enum { PERIOD_NS = 5000, DEFAULT_ROUNDS = 25, MAX_ROUNDS = 200, MAX_INTERVALS = 1 << 21 };

/* The handler's. Others read it only while no handler is registered. */
static struct {
  uint64_t last_ns;
  size_t count;
  uint64_t ns[MAX_INTERVALS];
} intervals;

static uint64_t read_ns(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static void note_interval(void *unused) {
  (void)unused;
  const uint64_t now = read_ns(CLOCK_MONOTONIC);
  if (intervals.count < MAX_INTERVALS)
    intervals.ns[intervals.count++] = now - intervals.last_ns;
  intervals.last_ns = now;
}

/* Returns the checksum. The time is CPU time, which leaves out other programs' turns on the core.
 */
static uint64_t run_timed(const struct workload *workload, uint64_t *taken_ns) {
  const uint64_t start = read_ns(CLOCK_THREAD_CPUTIME_ID);
  const uint64_t checksum = workload->run();
  *taken_ns = read_ns(CLOCK_THREAD_CPUTIME_ID) - start;
  return checksum;
}

static uint64_t run_interrupted(const struct workload *workload, uint64_t *taken_ns) {
  intervals.last_ns = read_ns(CLOCK_MONOTONIC);
  const int id = nudge_every(PERIOD_NS, note_interval, NULL);
  if (id < 0) {
    fprintf(stderr, "nudge_every: %s\n", strerror(-id));
    exit(1);
  }
  const uint64_t checksum = run_timed(workload, taken_ns);
  nudge_cancel(id);
  return checksum;
}

static int ascending(const void *a, const void *b) {
  const uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
  return (x > y) - (x < y);
}

static double percentile(uint64_t *values, size_t count, size_t percent) {
  qsort(values, count, sizeof *values, ascending);
  const size_t rank = count * percent / 100;
  return (double)values[rank];
}

static void compare(const struct workload *plain, const struct workload *probed, long rounds) {
  uint64_t plain_ns[MAX_ROUNDS], probed_ns[MAX_ROUNDS];
  intervals.count = 0;
  for (long round = 0; round < rounds; round++) {
    const uint64_t expected = run_timed(plain, &plain_ns[round]);
    const uint64_t got = run_interrupted(probed, &probed_ns[round]);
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
  const double plain_ms = percentile(plain_ns, rounds, 50) / 1e6;
  const double probed_ms = percentile(probed_ns, rounds, 50) / 1e6;
  const double median_us = percentile(intervals.ns, intervals.count, 50) / 1e3;
  const double p99_us = percentile(intervals.ns, intervals.count, 99) / 1e3;
  printf("%-14s %6.2f ms %6.2f ms %+6.1f%% %11zu %6.2f us %6.2f us\n", plain->name, plain_ms,
         probed_ms, 100 * (probed_ms / plain_ms - 1), intervals.count, median_us, p99_us);
  fflush(stdout);
}

int main(int argc, char **argv) {
  char *rest = "";
  const long rounds = argc > 1 ? strtol(argv[1], &rest, 10) : DEFAULT_ROUNDS;
  if (argc > 2 || *rest != '\0' || rounds < 1 || rounds > MAX_ROUNDS) {
    fprintf(stderr, "usage: demo [ROUNDS], where ROUNDS is from 1 to %d\n", MAX_ROUNDS);
    return 2;
  }

  printf("\nA handler every %d us, against plain clang -O2. Medians of %ld interleaved runs.\n\n",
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
