/*
 * The main program of a workload in the guest, where an instruction takes 1 ns. It runs the
 * workload once, and reports the instructions of the whole machine and the gaps between its polls.
 */
// TIDY: -D_GNU_SOURCE -Ikernel/guest -Ibench/interrupts/runner
#include "guest.h"
#include "workload.h"

#include "record.h"

#include <fcntl.h>
#include <limits.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { NS_PER_TICK = 100, KERNEL_TIMES = 4096, QUANTILES = 100 };

/* The measured polls go to memory that children share. The others need somewhere too. */
static struct record unmeasured;
struct record *record = &unmeasured;

static uint32_t ticks(void) {
  uint64_t now = 0;
#ifdef __riscv
  __asm__ volatile("rdtime %0" : "=r"(now));
#endif
  return (uint32_t)now;
}

static int compare(const void *a, const void *b) {
  return (*(const uint32_t *)a > *(const uint32_t *)b) -
         (*(const uint32_t *)a < *(const uint32_t *)b);
}

/* Appends the times of a ring that lie in the span, as offsets in it. */
static size_t take(uint32_t *to, const uint32_t *ring, size_t size, uint32_t start, uint32_t span) {
  size_t count = 0;
  for (size_t i = 0; i < size; i++)
    if (ring[i] && ring[i] - start <= span)
      to[count++] = ring[i] - start;
  return count;
}

/* If the ring has lost part of the span, returns the offset from which it is whole. */
static uint32_t whole_from(const uint32_t *ring, size_t size, uint32_t start, uint32_t span) {
  uint32_t oldest = span;
  for (size_t i = 0; i < size; i++) {
    if (!ring[i] || (int32_t)(ring[i] - start) < 0)
      return 0;
    if (ring[i] - start < oldest)
      oldest = ring[i] - start;
  }
  return oldest;
}

/* Prints each percentile of the gaps in the program's and the kernel's polls together. */
static void print_gaps(const uint32_t *program, const uint32_t *kernel, uint32_t start,
                       uint32_t span) {
  uint32_t ours = whole_from(program, RECORD_TIMES, start, span);
  uint32_t theirs = whole_from(kernel, KERNEL_TIMES, start, span);
  uint32_t lost = ours > theirs ? ours : theirs;
  uint32_t *times = allocate(RECORD_TIMES + KERNEL_TIMES, sizeof *times);
  size_t count = take(times, program, RECORD_TIMES, start + lost, span - lost);
  count += take(times + count, kernel, KERNEL_TIMES, start + lost, span - lost);
  require(count > 1, "polling");
  qsort(times, count, sizeof *times, compare);
  for (size_t i = 0; i + 1 < count; i++)
    times[i] = times[i + 1] - times[i];
  qsort(times, count - 1, sizeof *times, compare);
  printf("{\"gaps\": [");
  for (size_t i = 0; i <= QUANTILES; i++)
    printf("%u%s", times[(count - 2) * i / QUANTILES] * NS_PER_TICK, i < QUANTILES ? ", " : "]}\n");
  free(times);
}

/* With an argument, it prints the gaps. The program must then have been linked with record.S. */
int main(int argc, char **argv) {
  (void)argv;
  static uint32_t kernel[KERNEL_TIMES];
  /* Freed memory stays mapped. Page faults have a workload of their own. */
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, INT_MAX);
  struct record *shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE,
                               MAP_SHARED | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  require(shared != MAP_FAILED, "mmap");
  record = shared;
  int times = open("/proc/nudge_poll_times", O_RDONLY);
  workload_setup();

  begin();
  uint32_t start = ticks();
  workload_run();
  uint32_t span = ticks() - start;
  record = &unmeasured;
  require(times < 0 || read(times, kernel, sizeof kernel) == sizeof kernel, "reading poll times");
  end("\"instructions\": %lu", (uint64_t)span * NS_PER_TICK);
  printf("{\"checksum\": %lu}\n", workload_checksum());
  if (argc > 1)
    print_gaps(shared->times, kernel, start, span);
}
