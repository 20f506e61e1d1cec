/*
 * Without nudge: lwIP's main loop on a second thread, which sleeps until a frame or a timer is due.
 * With -DSPIN it never sleeps, like the thread of a stack that polls its device. In lwIP's
 * threaded mode, it is the driver's thread, and hands the frames on to lwIP's own.
 */
#include "../miner/miner.h"
#include "stack.h"

#include <err.h>
#include <poll.h>
#include <pthread.h>

#ifndef SPIN
#define SPIN 0
#endif

static void *run_stack(void *frames) {
  for (;;) {
    int timeout = stack_run_timers();
    if (!SPIN)
      poll(frames, 1, timeout);
    stack_serve();
  }
}

int main(int argc, char **argv) {
  static struct pollfd frames = {.events = POLLIN};
  frames.fd = stack_open(argc, argv);
  pthread_t thread;
  if (pthread_create(&thread, NULL, run_stack, &frames) != 0)
    errx(1, "cannot start the stack's thread");
  miner_run();
}
