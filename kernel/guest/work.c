// SPDX-License-Identifier: GPL-2.0-only
// TIDY: -D_GNU_SOURCE -Iruntime
/* The guest's workloads, by name, and those of them that need no device. */
#include "guest.h"

#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static const struct {
  const char *name;
  void (*run)(long);
  const char *help;
} commands[] = {
    {"compute", compute, "for N ms of CPU time"},
    {"doze", doze, "for N ms"},
    {"timers", timers, "compute until N timer signals have come"},
    {"wake", wake, "a thread on the last CPU, N times"},
    {"console", console, "sum up N bytes of typed input"},
    {"disk", disk, "invert N blocks of 64 KiB, and read them back"},
    {"udp", udp, "check N numbered packets"},
    {"flood", flood, "count packets for N ms"},
    {"stall", stall, "stop polling, until the watchdog acts"},
    {"revoked", revoked, "revoke its own grant, and stop polling"},
    {"lockout", lockout, "close the device, with no room to open it again"},
    {"migrate", migrate, "between two CPUs, N times"},
    {"refusals", refusals, "check that the device shows no more than it should"},
    {"family", family, "check threads, children, faults and closed descriptors"},
};

static int count_cpus(void) {
  return (int)sysconf(_SC_NPROCESSORS_CONF);
}

/* The interrupt flag is visible only on x86-64. */
static bool is_seen_masked(void) {
#ifdef __x86_64__
  return !(__builtin_ia32_readeflags_u64() & 0x200);
#else
  return false;
#endif
}

void compute(long milliseconds) {
  long samples = 0;
  long masked = 0;
  struct rusage usage;
  begin();
  uint64_t until = clock_ns(CLOCK_THREAD_CPUTIME_ID) + (milliseconds * 1000000);
  for (; clock_ns(CLOCK_THREAD_CPUTIME_ID) < until; samples++) {
    churn(100000);
    masked += is_seen_masked();
  }
  getrusage(RUSAGE_SELF, &usage);
  end("\"preempted\": %ld, \"user_ms\": %ld, \"samples\": %ld, \"masked\": %ld", usage.ru_nivcsw,
      (usage.ru_utime.tv_sec * 1000) + (usage.ru_utime.tv_usec / 1000), samples, masked);
}

void doze(long milliseconds) {
  begin();
  usleep(milliseconds * 1000);
  end("\"asked_ns\": %ld", milliseconds * 1000000);
}

static volatile uint64_t signalled_ns;

static void note_time(int number) {
  (void)number;
  signalled_ns = now_ns();
}

static int compare(const void *a, const void *b) {
  return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

void timers(long count) {
  int64_t *late = calloc(count, sizeof *late);
  timer_t timer;
  EXPECT(late && count > 0);
  TRY(sigaction(SIGALRM, &(struct sigaction){.sa_handler = note_time}, NULL));
  TRY(timer_create(CLOCK_MONOTONIC, NULL, &timer));
  begin();
  for (long i = 0; i < count; i++) {
    /* The delays vary, so that they fall at every point between two polls. */
    uint64_t due = now_ns() + 50000 + (i * 7919 % 200000);
    struct itimerspec when = {.it_value = {(time_t)(due / 1000000000), (long)(due % 1000000000)}};
    signalled_ns = 0;
    TRY(timer_settime(timer, TIMER_ABSTIME, &when, NULL));
    while (!signalled_ns)
      churn(1000);
    late[i] = (int64_t)(signalled_ns - due);
  }
  qsort(late, count, sizeof *late, compare);
  end("\"least_ns\": %ld, \"p50_ns\": %ld, \"p99_ns\": %ld", late[0], late[count / 2],
      late[count * 99 / 100]);
  free(late);
}

static sem_t asked, answered;

static void answer(void) {
  for (;;) {
    sem_wait(&asked);
    sem_post(&answered);
  }
}

void wake(long count) {
  sem_init(&asked, 0, 0);
  sem_init(&answered, 0, 0);
  run_on(0);
  start_thread(count_cpus() - 1, answer);
  begin();
  for (long i = 0; i < count; i++) {
    sem_post(&asked);
    sem_wait(&answered);
  }
  end("\"answers\": %ld", count);
}

static void keep_busy(void) {
  TRY(sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){0}));
  for (;;)
    churn(100000);
}

int main(int argc, char **argv) {
  if (argc > 1 && strcmp(argv[1], "busy") == 0) {
    for (int cpu = 0; cpu < count_cpus(); cpu++)
      start_thread(cpu, keep_busy);
    argc--;
    argv++;
  }
  for (size_t i = 0; argc > 1 && i < sizeof commands / sizeof *commands; i++)
    if (strcmp(argv[1], commands[i].name) == 0) {
      commands[i].run(argc > 2 ? strtol(argv[2], NULL, 10) : 100);
      return 0;
    }
  puts("usage: work [busy] COMMAND [N]\nWith 'busy', no CPU idles meanwhile. The commands:");
  for (size_t i = 0; i < sizeof commands / sizeof *commands; i++)
    printf("  %-9s %s\n", commands[i].name, commands[i].help);
  return 2;
}
