/* A byte passed back and forth between two threads, over pipes: system calls and switches. */
// TIDY: -D_GNU_SOURCE -Ibench/interrupts/runner
#include "workload.h"

#include <pthread.h>
#include <unistd.h>

enum { ROUNDS = 15000 };

static int there[2], back[2];
static unsigned char ball;

static void *give_back(void *unused) {
  for (unsigned char byte; read(there[0], &byte, 1) == 1;) {
    byte++;
    require(write(back[1], &byte, 1) == 1, "write");
  }
  return unused;
}

void workload_setup(void) {
  pthread_t thread;
  require(pipe(there) == 0 && pipe(back) == 0, "pipe");
  require(pthread_create(&thread, NULL, give_back, NULL) == 0, "pthread_create");
}

void workload_run(void) {
  for (int i = 0; i < ROUNDS; i++)
    require(write(there[1], &ball, 1) == 1 && read(back[0], &ball, 1) == 1, "a round");
}

uint64_t workload_checksum(void) {
  return ball;
}
