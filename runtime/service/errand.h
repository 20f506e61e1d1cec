/*
 * A feed's thread, for system calls whose length a requester controls. While it makes one, the
 * feeds that it belongs to are stalled, and the program and the other feeds go on. Its CPU time is
 * charged to the service.
 */
#ifndef NUDGE_SERVICE_ERRAND_H
#define NUDGE_SERVICE_ERRAND_H

#include "service/service.h"

struct nudge_errand {
  void (*run)(void *arg);
  void (*dispose)(void *arg); /* Frees all that `run` uses, and the errand. */
  void *arg;

  nudge_service *service; /* Null if there is no thread, or it has been left to itself. */
  uint64_t feeds;
  nudge_spin lock; /* Orders the end of a run and nudge_errand_close(). */
  bool busy;
  nudge_semaphore go;
  pthread_t thread;
  struct nudge_errand *next; /* Among those that the present turn has asked for. */
};

/* Starts the thread, for the next `feed_count` feeds to be added. Returns 0 or -errno. */
int nudge_errand_open(struct nudge_errand *errand, nudge_service *service, unsigned feed_count);

/* From a feed's function. The feeds are next called once `run` has returned, the first for sure. */
void nudge_errand_ask(struct nudge_errand *errand);

/* Needs the claim. A thread that woke within the turn could take its core, and be charged twice. */
void nudge_errands_start(nudge_service *service);

/* Calls `dispose`, or has the thread call it after a run that is under way. It need not be open. */
void nudge_errand_close(struct nudge_errand *errand);

#endif
