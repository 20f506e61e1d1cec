/*
 * The main program of every workload. Its argument is the period in ns, or 0 for no handler.
 *
 * It makes the input and prints "ready". Then for each line that it reads, it runs the workload
 * and prints a line of JSON: "time" has the handler count its calls, and "record" note their times.
 */
#include "runner.h"
#include "workload.h"

#include <inttypes.h>
#include <limits.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct intervals {
  uint64_t p50, p99, max;
};

static int compare(const void *left, const void *right) {
  uint64_t a = *(const uint64_t *)left;
  uint64_t b = *(const uint64_t *)right;
  return (a > b) - (a < b);
}

/* The gaps at both ends count, so that a run with no interrupt shows as one long interval. */
static struct intervals summarize(const struct ticks *ticks, uint64_t start, uint64_t end) {
  size_t count = ticks->count + 1;
  uint64_t *gaps = allocate(count, sizeof *gaps);
  for (size_t i = 0; i < count; i++) {
    uint64_t next = i + 1 < count ? ticks->stamps[i] : end;
    gaps[i] = next - start;
    start = next;
  }
  qsort(gaps, count, sizeof *gaps, compare);
  struct intervals result = {gaps[count / 2], gaps[count * 99 / 100], gaps[count - 1]};
  free(gaps);
  return result;
}

static void run_once(uint64_t period_ns, bool record) {
  static uint64_t stamps[MAX_STAMPS];
  struct ticks ticks = {.stamps = stamps};
  if (record)
    memset(stamps, 0, sizeof stamps); /* Takes the page faults before the run. */

  uint64_t cpu_start = clock_ns(CLOCK_THREAD_CPUTIME_ID);
  uint64_t start = clock_ns(CLOCK_MONOTONIC);
  if (period_ns)
    ticker_start(period_ns, record ? record_tick : count_tick, &ticks);
  workload_run();
  if (period_ns)
    ticker_stop();
  uint64_t end = clock_ns(CLOCK_MONOTONIC);
  uint64_t cpu_end = clock_ns(CLOCK_THREAD_CPUTIME_ID);

  struct intervals gaps = record ? summarize(&ticks, start, end) : (struct intervals){0};
  printf("{\"checksum\": \"%016" PRIx64 "\", \"wall_ns\": %" PRIu64 ", \"cpu_ns\": %" PRIu64
         ", \"interrupts\": %zu, \"p50_ns\": %" PRIu64 ", \"p99_ns\": %" PRIu64
         ", \"max_ns\": %" PRIu64 "}\n",
         workload_checksum(), end - start, cpu_end - cpu_start, ticks.count, gaps.p50, gaps.p99,
         gaps.max);
}

int main(int argc, char **argv) {
  char *rest = NULL;
  uint64_t period_ns = argc == 2 ? strtoull(argv[1], &rest, 10) : 0;
  if (!rest || rest == argv[1] || *rest) {
    fprintf(stderr, "usage: echo time | %s PERIOD_NS\n", argv[0]);
    return 2;
  }
  /* Freed memory stays mapped. Page faults in the timed runs would hide the cost of probes. */
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, INT_MAX);
  setvbuf(stdout, NULL, _IOLBF, 0);

  workload_setup();
  puts("ready");
  char line[16];
  while (fgets(line, sizeof line, stdin)) {
    bool record = strcmp(line, "record\n") == 0;
    if (!record && strcmp(line, "time\n") != 0) {
      fprintf(stderr, "%s: the commands are \"time\" and \"record\"\n", argv[0]);
      return 2;
    }
    run_once(period_ns, record);
  }
  return 0;
}
