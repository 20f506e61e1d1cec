/*
 * A thread's event sources.
 *
 * To the interrupt layer, all of them together are one timed handler, the check. It gathers the
 * sources that are due into a heap by priority, and calls them. Each source also has an entry in
 * the thread's schedule, which is never due: it supplies the id, and the count of nudge_disable().
 *
 * The set travels with the thread block, so a task's is on epoll, which any worker can use.
 * Callers hold interrupts off.
 */
#ifndef NUDGE_SOURCE_SOURCES_H
#define NUDGE_SOURCE_SOURCES_H

#include "interrupt/schedule.h"
#include "interrupt/thread.h"
#include "source/adapt.h"
#include "source/poller.h"
#include "source/port.h"

#include <errno.h>
#include <nudge/source.h>
#include <sys/queue.h>

struct nudge_source {
  struct nudge_watch watch;  /* First, so that its callback finds the source. */
  struct nudge_handler rank; /* In the heap while `due`. Holds the user's handler and argument. */
  struct nudge_sources *set;
  enum { NUDGE_SOURCE_FD, NUDGE_SOURCE_RING, NUDGE_SOURCE_VECTOR } kind;
  bool due;
  bool watched;
  LIST_ENTRY(nudge_source) link;

  void (*on_fd)(void *arg, int ready);
  int ready;
  const volatile uint32_t *head, *tail;
  uint32_t seen; /* The head at the last call. */
  unsigned vector;

  /* For services. Both are usually null. */
  volatile uint32_t *asleep; /* A ring's flag, set before the thread sleeps. */
  _Atomic uint64_t *meter;   /* Gets the ticks spent on watching a descriptor. */

  /* The schedule's entry is in this queue, alone, unless it is disabled. */
  struct nudge_queue enabled;
  struct nudge_handler *entry;
};

LIST_HEAD(nudge_source_list, nudge_source);

/* What a signal's handler would leave half changed, if it jumped out now. */
enum nudge_tear { NUDGE_TEAR_NOTHING, NUDGE_TEAR_LISTS, NUDGE_TEAR_POLLER };

struct nudge_sources {
  struct nudge_poller poller;
  struct nudge_inbox inbox;
  uint64_t vector_mask; /* The vectors that have a handler. */
  struct nudge_queue due;
  bool ran;     /* A handler has run since nudge_wait() last returned. */
  bool metered; /* A source has had a meter. */
  enum nudge_tear tear;
  struct nudge_source *calling; /* Its event is taken, and its handler has not returned. */
  _Atomic uint64_t *payer;      /* The meter for this check's system calls. */

  /* Each source is on one list. A descriptor is watched again at the check after its handler. */
  struct nudge_source_list rings, unwatched, others;

  struct nudge_schedule *schedule;
  struct nudge_handler *check; /* Disabled while there is no source, and null once it has ended. */
  uint32_t count;
  uint32_t capacity; /* Of the heap. */
  struct nudge_source *vectors[NUDGE_VECTORS];
  struct nudge_adaptation adaptation;
};

/* The calling thread's set, made if there is none. Returns 0 or -errno. */
int nudge_sources_get(struct nudge_sources **set);

/* Frees a set whose check and sources have all ended. */
void nudge_sources_free_if_unused(struct nudge_sources *set);

/* Marks the rings and vectors that are due. It makes no system call. */
void nudge_sources_gather(struct nudge_sources *set);

/* The check: calls the handlers that are due. */
void nudge_sources_check(void *set);

/* Starts a timed handler that makes the check, in place of the last one. Returns 0 or -errno. */
int nudge_sources_start(struct nudge_sources *set, uint64_t interval_ns, void (*check)(void *));

/* The source behind an entry of the schedule, or null if there is none. */
struct nudge_source *nudge_source_of(const struct nudge_handler *entry);

/* Builds the set again after a jump out of a check or a sleep. */
void nudge_sources_mend(struct nudge_sources *set);

static inline void nudge_sources_mend_if_torn(struct nudge_sources *set) {
  if (nudge_unlikely(set->tear))
    nudge_sources_mend(set);
}

static inline void nudge_sources_risk(struct nudge_sources *set, enum nudge_tear tear) {
  nudge_signal_fence();
  set->tear = tear;
  nudge_signal_fence();
}

/* Makes the check due now. */
void nudge_sources_hasten(struct nudge_sources *set);

/* Starts the watch of a descriptor's source. Returns 0 or -errno. */
int nudge_source_watch(struct nudge_source *source);

static inline void nudge_source_move(struct nudge_source *source, struct nudge_source_list *list) {
  LIST_REMOVE(source, link);
  LIST_INSERT_HEAD(list, source, link);
}

/* A public function's work goes between these two, which hold interrupts off and keep errno. */
static inline int nudge_api_begin(void) {
  nudge_hold();
  return errno;
}

static inline int nudge_api_end(int saved_errno, int result) {
  errno = saved_errno;
  nudge_release();
  return result;
}

#endif
