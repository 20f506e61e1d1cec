/* Makes the main thread of any program a task under nudge run. */
#include <pthread.h>
#include <stdlib.h>

static void *do_nothing(void *arg) {
  return arg;
}

__attribute__((constructor)) static void make_a_thread(void) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, do_nothing, NULL) != 0 || pthread_join(thread, NULL) != 0)
    abort();
}
