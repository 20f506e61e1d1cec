/* Being preempted, and moved to another worker, at a place that the test chooses. */
#ifndef NUDGE_TESTS_MOVE_H
#define NUDGE_TESTS_MOVE_H

#include "../../posix/Inputs/tasks.h"

/* NOLINTBEGIN(modernize-use-nullptr): C reads this file too. */

enum { MOVERS = 12 };

static int arrivals;
static int migrations;

/*
 * Computes until all MOVERS tasks have come this far, which on one worker takes a preemption of
 * each. A task's calls must count `meeting` up from 1.
 */
static inline void be_preempted(int meeting) {
  int worker = nudge_worker_index();
  __atomic_fetch_add(&arrivals, 1, __ATOMIC_RELAXED);
  while (__atomic_load_n(&arrivals, __ATOMIC_RELAXED) < meeting * MOVERS)
    ;
  if (nudge_worker_index() != worker)
    __atomic_fetch_add(&migrations, 1, __ATOMIC_RELAXED);
}

/* Keeps its worker from running anything else, so that the tasks queued there must move. */
static inline void block_worker(void *unused) {
  (void)unused;
  usleep(1000);
}

/* Runs `body` in MOVERS tasks, and again until one of them has moved, if there is where to. */
static inline void run_movers(void *body) {
  do {
    arrivals = 0;
    nudge_task *blocker = spawn(block_worker, NULL);
    crowd(MOVERS, 0, (void (*)(void *))body, NULL);
    join(blocker);
  } while (workers() > 1 && migrations == 0);
}

/* NOLINTEND(modernize-use-nullptr) */

#endif
