// The threads that make thread blocks leave no trace: setuid() does not wait for one that has gone,
// and the last real thread still calls exit().
//
// RUN: nudge-cc -O2 %s -o %t && %t | grep -x exited
// RUN: nudge-cc -O2 -static %s -o %t.static && %t.static | grep -x exited

#include "Inputs/tasks.h"

#include <unistd.h>

enum { BLOCKS = 1000 };

static int over;
static nudge_semaphore gate;

static void change_ids(void *unused) {
  (void)unused;
  while (!__atomic_load_n(&over, __ATOMIC_ACQUIRE)) {
    EXPECT(setuid(getuid()) == 0);
    nudge_sleep(20 * MICROSECOND);
  }
}

static void keep_block(void *unused) {
  (void)unused;
  nudge_semaphore_wait(&gate);
}

static void first(void *unused) {
  for (int i = 0; i < BLOCKS; i++) {
    EXPECT(nudge_detach(spawn(keep_block, unused)) == 0);
    nudge_yield();
  }
  nudge_semaphore_post(&gate, BLOCKS);
}

static void say_exited(void) {
  puts("exited");
}

int main(void) {
  party thread;
  begin(&thread, false, change_ids, NULL);
  run(first, NULL);
  set_flag(&over, 1);
  finish(&thread);
  EXPECT(atexit(say_exited) == 0);
  pthread_exit(NULL);
}
