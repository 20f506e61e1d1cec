/* Plain pthreads that pass a turn by spinning, which on one worker takes preemption. */
// TIDY: -D_GNU_SOURCE
#include <assert.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { THREADS = 3, ROUNDS = 20 };

static _Atomic uintptr_t turn;
static _Atomic int stuck;
static _Atomic int urgent;
static int ends[2];

static void count_urgent(int number) {
  urgent += number == SIGURG;
}

/* Past the runtime, which would answer with the thread's own. */
static long kernel_thread(void) {
  char link[64] = "";
  assert(readlink("/proc/thread-self", link, sizeof link - 1) > 0);
  const char *slash = strrchr(link, '/');
  assert(slash);
  return strtol(slash + 1, NULL, 10);
}

static void be_a_task(void) {
  while (kernel_thread() == gettid())
    for (volatile int i = 0; i < 100000; i = i + 1)
      ;
}

static void *take_turns(void *number) {
  for (uintptr_t round = 0; round < ROUNDS; round++) {
    sigset_t mask;
    if (round % 8 == 0) /* This takes the thread home. */
      assert(sigfillset(&mask) == 0 && pthread_sigmask(SIG_BLOCK, &mask, NULL) == 0);
    be_a_task();
    while (turn != (round * THREADS) + (uintptr_t)number)
      ;
    turn++;
  }
  return NULL;
}

/* nudge does not see this call, and the cancel must reach it all the same. */
static void *read_for_ever(void *arg) {
  FILE *stream = fdopen(ends[0], "r");
  assert(stream);
  be_a_task();
  stuck = 1;
  (void)fgetc(stream);
  (void)fclose(stream);
  return arg;
}

int main(void) {
  pthread_t threads[THREADS];
  for (uintptr_t i = 0; i < THREADS; i++)
    assert(pthread_create(&threads[i], NULL, take_turns, (void *)i) == 0);
  assert(signal(SIGURG, count_urgent) == SIG_DFL);
  for (int i = 0; i < THREADS; i++)
    assert(pthread_join(threads[i], NULL) == 0);
  be_a_task();
  assert(urgent == 0 && signal(SIGURG, count_urgent) == count_urgent);
  assert(raise(SIGURG) == 0 && urgent == 1);

  void *result;
  assert(pipe(ends) == 0 && pthread_create(threads, NULL, read_for_ever, NULL) == 0);
  while (!stuck)
    usleep(1000);
  usleep(20000);
  assert(pthread_cancel(*threads) == 0 && pthread_join(*threads, &result) == 0);
  assert(result == PTHREAD_CANCELED);
  puts("tasks");
}
