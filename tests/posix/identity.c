// A task can ask libc about pthread_self(), and keeps its id as the owner of locks.
//
// RUN: nudge-cc -O2 %s -o %t && %schedules %t
// RUN: nudge-cc -O2 -static -DSTATIC %s -o %t.static && %t.static

#define _GNU_SOURCE
#include "Inputs/tasks.h"

#include <signal.h>

static _Thread_local volatile int received;

static void receive(int number, siginfo_t *info, void *context) {
  (void)number, (void)context;
  received = info->si_value.sival_int;
}

static void find_stack(void) {
  pthread_attr_t attributes;
  char *base;
  size_t bytes;
  EXPECT(pthread_getattr_np(pthread_self(), &attributes) == 0);
  EXPECT(pthread_attr_getstack(&attributes, (void **)&base, &bytes) == 0);
  pthread_attr_destroy(&attributes);
  EXPECT((size_t)((char *)__builtin_frame_address(0) - base) < bytes && bytes < 1 << 20);
}

static void ask(void *unused) {
  (void)unused;
  pthread_mutex_t mutex = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
  EXPECT(pthread_mutex_lock(&mutex) == 0);
  find_stack();

  cpu_set_t set;
  EXPECT(pthread_getaffinity_np(pthread_self(), sizeof set, &set) == 0 && CPU_COUNT(&set) > 0);
  EXPECT(pthread_setaffinity_np(pthread_self(), sizeof set, &set) == 0);
#ifndef STATIC
  int policy;
  struct sched_param parameters;
  EXPECT(pthread_getschedparam(pthread_self(), &policy, &parameters) == 0);
  EXPECT(pthread_setschedparam(pthread_self(), policy, &parameters) == 0);
#endif
  clockid_t clock;
  struct timespec time;
  EXPECT(pthread_getcpuclockid(pthread_self(), &clock) == 0 && clock_gettime(clock, &time) == 0);
  received = 0;
  EXPECT(pthread_sigqueue(pthread_self(), SIGUSR1, (union sigval){.sival_int = 5}) == 0);
  EXPECT(received == 5 && pthread_mutex_unlock(&mutex) == 0);
}

static void first(void *unused) {
  crowd(8, 0, ask, unused);
}

int main(void) {
  struct sigaction action = {.sa_sigaction = receive, .sa_flags = SA_SIGINFO};
  EXPECT(sigaction(SIGUSR1, &action, NULL) == 0);
  run(first, NULL);
}
