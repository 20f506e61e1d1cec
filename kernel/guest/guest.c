// SPDX-License-Identifier: GPL-2.0-only
// TIDY: -D_GNU_SOURCE -Iruntime
/* Threads, work and counters for the programs in the guest. */
#include "guest.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

__attribute__((weak)) int nudge_polled_status(void);

int polled_status(void) {
  return nudge_polled_status ? nudge_polled_status() : 1;
}

void churn(unsigned rounds) {
  uint64_t sum = 0;
  double halves = 0;
  for (uint64_t i = 1; i <= rounds; i++) {
    sum += i;
    __asm__ volatile("" : "+r"(sum));
    if (i % 64 == 0)
      halves += 0.5;
  }
  EXPECT(sum == (uint64_t)rounds * (rounds + 1) / 2 && (unsigned)(halves * 2) == rounds / 64);
}

void run_on(int cpu) {
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(cpu, &one);
  TRY(sched_setaffinity(0, sizeof one, &one));
}

struct start {
  int cpu;
  void (*body)(void);
};

static sem_t started;

static void *run_thread(void *argument) {
  struct start start = *(struct start *)argument;
  run_on(start.cpu);
  polled_status();
  sem_post(&started);
  start.body();
  return NULL;
}

void start_thread(int cpu, void (*body)(void)) {
  pthread_t thread;
  struct start start = {cpu, body};
  sem_init(&started, 0, 0);
  EXPECT(pthread_create(&thread, NULL, run_thread, &start) == 0);
  sem_wait(&started);
}

enum { TEXT_BYTES = 2048 };

static char before[TEXT_BYTES];
static uint64_t begun_ns;

/* The plain kernel has none. */
static void read_counters(char *text) {
  polled_status(); /* Reports this thread's polls. */
  int file = open(PARAMETERS "counters", O_RDONLY);
  if (file >= 0) {
    TRY(read(file, text, TEXT_BYTES - 1));
    close(file);
  }
}

void begin(void) {
  read_counters(before);
  begun_ns = now_ns();
}

void end(const char *fields, ...) {
  uint64_t took = now_ns() - begun_ns;
  char after[TEXT_BYTES] = "";
  read_counters(after);

  printf("{\"status\": %d, \"ns\": %lu", polled_status(), took);
  char *then = before;
  for (char *now = after; *now; then++, now++) {
    int length = (int)strcspn(now, " ");
    bool is_level = strncmp(now, "interval_ns", length) == 0;
    printf(", \"%.*s\": [", length, now);
    for (then += length, now += length; *now == ' ';) {
      uint64_t was = strtoull(then, &then, 10);
      uint64_t value = strtoull(now, &now, 10);
      printf("%lu%s", is_level ? value : value - was, *now == ' ' ? ", " : "]");
    }
  }
  va_list arguments;
  va_start(arguments, fields);
  printf(", ");
  vprintf(fields, arguments);
  va_end(arguments);
  puts("}");
}
