// A task that is preempted and moved keeps its errno and its thread-local variables, even when it
// holds their addresses.
//
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: nudge-cc -O2 -fPIC -shared %S/Inputs/library.c -o library.so
// RUN: nudge-cc -O2 -fPIC %s ./library.so -o pic && %schedules ./pic
// RUN: nudge-cc -O2 -flto %s %S/Inputs/library.c -o lto && %schedules ./lto
// RUN: nudge-cc -O2 -static %s %S/Inputs/library.c -o static && env WORKERS=2 ./static
// RUN: %if cross %{ %cross-cc -O2 %s %S/Inputs/library.c -o cross && env WORKERS=2 %cross-run ./cross %}

#include "Inputs/move.h"
#include <errno.h>

int keeps_in_library(int value, void (*meanwhile)(int));

_Thread_local long in_program;
static pthread_key_t key;

static void keep(void *unused) {
  (void)unused;
  int value = 1000 + (int)nudge_task_id(nudge_current());
  int *volatile errno_address = &errno;
  long *volatile address = &in_program;
  pthread_t self = pthread_self();
  EXPECT(pthread_setspecific(key, &value) == 0);
  *errno_address = value;
  *address = value;

  be_preempted(1);
  EXPECT(*errno_address == value && *address == value && address == &in_program);
  EXPECT(close(-1) == -1 && *errno_address == EBADF);
  EXPECT(pthread_getspecific(key) == &value && pthread_equal(self, pthread_self()));
  EXPECT(keeps_in_library(value, be_preempted));
}

int main(void) {
  EXPECT(pthread_key_create(&key, NULL) == 0);
  run(run_movers, keep);
}
