/* The pending check, and the life of the set of sources that it serves. */
#include "source/backend.h"
#include "source/sources.h"

#include <pthread.h>
#include <stdlib.h>

enum { DEFAULT_INTERVAL_NS = 5000 };

static void mark_due(struct nudge_source *source) {
  if (source->due || !source->enabled.count)
    return;
  source->due = true;
  nudge_queue_insert(&source->rank);
}

static void fd_is_ready(struct nudge_watch *watch, int result) {
  struct nudge_source *source = (struct nudge_source *)watch;
  source->watched = false;
  if (source->meter)
    source->set->payer = source->meter;
  source->ready = result > 0 ? result : result == -EBADF ? POLLNVAL : POLLERR;
  mark_due(source);
}

int nudge_source_watch(struct nudge_source *source) {
  source->watch.done = fd_is_ready;
  int error = nudge_poller_watch(&source->set->poller, &source->watch);
  source->watched = !error;
  return error;
}

static void gather_descriptors(struct nudge_sources *set) {
  for (struct nudge_source *source; (source = LIST_FIRST(&set->unwatched));) {
    nudge_source_move(source, &set->others);
    if (source->meter)
      set->payer = source->meter;
    int error = nudge_source_watch(source);
    if (error)
      fd_is_ready(&source->watch, error);
  }
  if (!nudge_poller_pending(&set->poller))
    return;
  /* The kernel hands over a batch at a time, and the highest priority may be in the last. */
  uint32_t rounds = set->count;
  do
    nudge_poller_dispatch(&set->poller);
  while (set->poller.backlog && rounds--);
}

static void gather_and_meter(struct nudge_sources *set) {
  uint64_t begun = nudge_ticks();
  set->payer = NULL;
  gather_descriptors(set);
  int64_t took = set->payer ? nudge_until(nudge_ticks(), begun) : 0;
  if (took > 0)
    atomic_fetch_add_explicit(set->payer, took, memory_order_relaxed);
}

/* The acquire lets the handler see the entries that the producer wrote before the head. */
static uint32_t read_index(const volatile uint32_t *index) {
  return __atomic_load_n(index, __ATOMIC_ACQUIRE);
}

static bool ring_has_news(const struct nudge_source *ring) {
  return read_index(ring->head) != (ring->tail ? read_index(ring->tail) : ring->seen);
}

void nudge_sources_gather(struct nudge_sources *set) {
  struct nudge_source *ring;
  LIST_FOREACH(ring, &set->rings, link)
  if (ring->enabled.count && ring_has_news(ring))
    mark_due(ring);
  uint64_t posted = nudge_inbox_pending(&set->inbox) & set->vector_mask;
  for (; posted; posted &= posted - 1)
    mark_due(set->vectors[__builtin_ctzll(posted)]);
}

/* The handler may cancel its source, so the source is made ready for its next event first. */
static void call(struct nudge_sources *set, struct nudge_source *source) {
  switch (source->kind) {
  case NUDGE_SOURCE_FD:
    if (source->ready != POLLNVAL)
      nudge_source_move(source, &set->unwatched);
    set->ran = true;
    nudge_sources_risk(set, NUDGE_TEAR_NOTHING);
    source->on_fd(source->rank.arg, source->ready);
    return;
  case NUDGE_SOURCE_RING:
    if (!ring_has_news(source)) /* An earlier handler drained it. */
      return;
    source->seen = read_index(source->head);
    break;
  case NUDGE_SOURCE_VECTOR:
    if (!nudge_inbox_take(&set->inbox, source->vector)) /* An earlier handler forked. */
      return;
    break;
  }
  set->ran = true;
  nudge_sources_risk(set, NUDGE_TEAR_NOTHING);
  source->rank.call.timed(source->rank.arg);
}

void nudge_sources_check(void *arg) {
  struct nudge_sources *set = arg;
  if (nudge_unlikely(set->tear || set->calling))
    nudge_sources_mend(set);
  if (!LIST_EMPTY(&set->unwatched) || nudge_poller_pending(&set->poller)) {
    nudge_sources_risk(set, NUDGE_TEAR_POLLER);
    (set->metered ? gather_and_meter : gather_descriptors)(set);
  }
  nudge_sources_risk(set, NUDGE_TEAR_LISTS);
  nudge_sources_gather(set);
  /* A cancel collects events too, so handlers could otherwise keep one check going for ever. */
  for (uint32_t left = set->due.count; left && set->due.count; left--) {
    struct nudge_handler *rank = nudge_queue_first(&set->due);
    if (nudge_is_disabled()) {
      nudge_sources_hasten(set);
      break;
    }
    struct nudge_source *source = (void *)((char *)rank - offsetof(struct nudge_source, rank));
    nudge_queue_remove(rank);
    source->due = false;
    if (!source->enabled.count)
      continue;
    set->calling = source;
    nudge_signal_fence();
    call(set, source);
    nudge_sources_risk(set, NUDGE_TEAR_LISTS);
    set->calling = NULL;
  }
  nudge_sources_risk(set, NUDGE_TEAR_NOTHING);
}

void nudge_sources_hasten(struct nudge_sources *set) {
  if (!set->check || set->check->disabled)
    return;
  set->check->deadline = set->schedule->rest_until = set->schedule->now;
  nudge_queue_settle(set->check);
}

void nudge_sources_free_if_unused(struct nudge_sources *set) {
  if (set->check || set->count)
    return;
  nudge_inbox_end(&set->inbox);
  nudge_poller_close(&set->poller);
  free((void *)set->due.heap);
  free(set);
}

/* The check ends when its thread or task does. */
static void check_ended(void *arg) {
  struct nudge_sources *set = arg;
  nudge_sources_mend_if_torn(set);
  set->check = NULL;
  set->schedule->sources = NULL;
  nudge_sources_free_if_unused(set);
}

int nudge_sources_start(struct nudge_sources *set, uint64_t interval_ns, void (*check)(void *)) {
  static const struct nudge_handler_hooks hooks = {.ended = check_ended};
  int id = nudge_every(interval_ns, check, set);
  if (id < 0)
    return id;
  if (set->check) {
    set->check->hooks = NULL;
    nudge_cancel(set->check->id);
  }
  set->schedule = nudge_self.schedule;
  set->check = nudge_schedule_find(set->schedule, id);
  set->check->hooks = &hooks;
  if (!set->count)
    nudge_disable(id);
  return 0;
}

/* The child keeps the forking thread's handlers, but must not share its poller or its port. */
static void start_afresh_in_child(void) {
  struct nudge_sources *set = nudge_self.schedule ? nudge_self.schedule->sources : NULL;
  if (!set)
    return;
  int saved_errno = nudge_api_begin();
  nudge_inbox_close(&set->inbox);
  nudge_sources_mend_if_torn(set);
  nudge_poller_reopen(&set->poller);
  for (struct nudge_source *source = LIST_FIRST(&set->others), *next; source; source = next) {
    next = LIST_NEXT(source, link);
    if (source->watched)
      nudge_source_move(source, &set->unwatched);
    source->watched = false;
  }
  nudge_api_end(saved_errno, 0);
}

static int fork_error;

static void prepare_for_fork(void) {
  fork_error = pthread_atfork(NULL, NULL, start_afresh_in_child);
}

static int make_set(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, prepare_for_fork);
  struct nudge_sources *set = fork_error ? NULL : calloc(1, sizeof *set);
  if (!set)
    return -ENOMEM;
  int error = nudge_poller_open(&set->poller, nudge_self.worker != NULL);
  if (error) {
    free(set);
    return error;
  }
  error = nudge_sources_start(set, DEFAULT_INTERVAL_NS, nudge_sources_check);
  if (error)
    nudge_sources_free_if_unused(set);
  else
    set->schedule->sources = set;
  return error;
}

int nudge_sources_get(struct nudge_sources **set) {
  int error = nudge_self.schedule && nudge_self.schedule->sources ? 0 : make_set();
  *set = error ? NULL : nudge_self.schedule->sources;
  if (!error)
    nudge_sources_mend_if_torn(*set);
  return error;
}

int nudge_check_every(uint64_t interval_ns) {
  int saved_errno = nudge_api_begin();
  struct nudge_sources *set;
  int error = nudge_sources_get(&set);
  if (!error)
    error = nudge_sources_start(set, interval_ns, nudge_sources_check);
  return nudge_api_end(saved_errno, error);
}

const char *nudge_backend(void) {
  if (nudge_self.worker)
    return atomic_load(&nudge_latest_backend)->name;
  int saved_errno = nudge_api_begin();
  struct nudge_sources *set;
  int error = nudge_api_end(saved_errno, nudge_sources_get(&set));
  return error ? NULL : set->poller.backend->name;
}
