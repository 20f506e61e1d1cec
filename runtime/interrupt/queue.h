/* A binary heap of handlers by deadline. Equal deadlines keep the order of their ids. */
#ifndef NUDGE_INTERRUPT_QUEUE_H
#define NUDGE_INTERRUPT_QUEUE_H

#include <stdbool.h>
#include <stdint.h>

/* For a layer that keeps state behind a handler. Both get the handler's argument. */
struct nudge_handler_hooks {
  void (*enabled)(void *arg); /* May be null. */
  void (*ended)(void *arg);
};

struct nudge_handler {
  uint64_t deadline; /* In ticks or in work, as are the next four. */
  uint64_t period;
  int64_t lead;     /* It may be called this much before its deadline, to save a clock read. */
  int64_t grace;    /* An interval that is this much longer than the period is late. */
  int64_t lateness; /* How much the last call shortened this interval. Negative if it was early. */
  union {
    void (*timed)(void *);
    void (*counted)(void *, uint64_t);
  } call;
  void *arg;
  const struct nudge_handler_hooks *hooks; /* Usually null. */
  struct nudge_queue *queue;               /* The one that it is in, unless it is disabled. */
  uint32_t position;
  uint32_t disabled;
  uint32_t pass; /* The last pass of delivery that saw it. */
  int id;
  bool once;
};

struct nudge_queue {
  struct nudge_handler **heap;
  uint32_t count;
};

static inline struct nudge_handler *nudge_queue_first(const struct nudge_queue *queue) {
  return queue->count ? queue->heap[0] : 0;
}

/* The heap must have room. */
void nudge_queue_insert(struct nudge_handler *handler);
void nudge_queue_remove(struct nudge_handler *handler);

/* Puts a handler in its place after a change of its deadline. */
void nudge_queue_settle(struct nudge_handler *handler);

#endif
