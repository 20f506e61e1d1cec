#include "task/timer.h"

#include <nudge/task.h>
#include <time.h>

#define NS_PER_SECOND UINT64_C(1000000000)

/* The counter's rate errs high, and NTP may speed the clock up, by less than one part in this. */
enum { DRIFT_PARTS = 256 };

uint64_t nudge_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return ((uint64_t)now.tv_sec * NS_PER_SECOND) + (uint64_t)now.tv_nsec;
}

uint64_t nudge_deadline(uint64_t ns) {
  uint64_t deadline;
  return __builtin_add_overflow(nudge_now(), ns, &deadline) ? NUDGE_FOREVER : deadline;
}

static void place(struct nudge_timer **link, struct nudge_timer *timer) {
  *link = timer;
  if (timer)
    timer->link = link;
}

/* Joins two trees, either of which may be null. The caller places the result. */
static struct nudge_timer *meld(struct nudge_timer *a, struct nudge_timer *b) {
  if (!a || !b)
    return a ? a : b;
  struct nudge_timer *parent = b->deadline < a->deadline ? b : a;
  struct nudge_timer *child = parent == a ? b : a;
  place(&child->sibling, parent->child);
  place(&parent->child, child);
  return parent;
}

/* Melds in pairs from the left, then all from the right, which keeps the cost logarithmic. */
static struct nudge_timer *meld_siblings(struct nudge_timer *first) {
  struct nudge_timer *pairs = NULL;
  while (first) {
    struct nudge_timer *second = first->sibling;
    struct nudge_timer *rest = second ? second->sibling : NULL;
    struct nudge_timer *pair = meld(first, second);
    pair->sibling = pairs;
    pairs = pair;
    first = rest;
  }
  struct nudge_timer *all = NULL;
  while (pairs) {
    struct nudge_timer *pair = pairs;
    pairs = pair->sibling;
    pair->sibling = NULL;
    all = meld(pair, all);
  }
  return all;
}

static void take_out(struct nudge_timers *timers, struct nudge_timer *timer) {
  place(timer->link, timer->sibling);
  timer->link = NULL;
  place(&timers->root, meld(timers->root, meld_siblings(timer->child)));
}

static void note_first(struct nudge_timers *timers, uint64_t now, uint64_t now_ns) {
  uint64_t deadline = timers->root ? timers->root->deadline : NUDGE_FOREVER;
  uint64_t left = deadline - now_ns;
  nudge_poke(&timers->first_deadline, deadline);
  if (left > NS_PER_SECOND)
    left = NS_PER_SECOND;
  nudge_poke(&timers->first_tick, now + nudge_ns_to_ticks(left - (left / DRIFT_PARTS)));
}

void nudge_timers_init(struct nudge_timers *timers, uint64_t now) {
  *timers = (struct nudge_timers){.first_deadline = NUDGE_FOREVER, .first_tick = now};
}

/* With the lock held. */
static void put_in(struct nudge_timers *timers, struct nudge_timer *timer, uint64_t now) {
  nudge_poke(&timer->heap, timers);
  timer->child = timer->sibling = NULL;
  place(&timers->root, meld(timers->root, timer));
  if (timer->deadline < nudge_peek(&timers->first_deadline)) {
    nudge_poke(&timers->first_deadline, timer->deadline);
    nudge_poke(&timers->first_tick, now);
  }
}

void nudge_timer_start(struct nudge_timers *timers, struct nudge_timer *timer, uint64_t now) {
  nudge_spin_lock(&timers->lock);
  put_in(timers, timer, now);
  nudge_spin_unlock(&timers->lock);
}

/* The holder of one lock may be waiting for a thread that wants the other, so this never waits. */
static void lock_both(struct nudge_timers *a, struct nudge_timers *b) {
  for (unsigned round = 0;; nudge_spin_pause(round++)) {
    nudge_spin_lock(&a->lock);
    if (!atomic_exchange(&b->lock, 1))
      return;
    nudge_spin_unlock(&a->lock);
  }
}

bool nudge_timers_move(struct nudge_timers *to, struct nudge_timers *from) {
  if (nudge_peek(&from->first_deadline) == NUDGE_FOREVER)
    return false;
  uint64_t now = nudge_ticks();
  lock_both(from, to);
  /* Each timer's children join the list of its siblings. */
  for (struct nudge_timer *timer = from->root, *next; timer; timer = next) {
    next = timer->sibling;
    for (struct nudge_timer *child = timer->child, *other; child; child = other) {
      other = child->sibling;
      child->sibling = next;
      next = child;
    }
    put_in(to, timer, now);
  }
  from->root = NULL;
  nudge_poke(&from->first_deadline, NUDGE_FOREVER);
  nudge_spin_unlock(&to->lock);
  nudge_spin_unlock(&from->lock);
  return true;
}

void nudge_timers_expire(struct nudge_timers *timers, uint64_t now) {
  uint64_t now_ns = nudge_now();
  nudge_spin_lock(&timers->lock);
  while (timers->root && timers->root->deadline <= now_ns) {
    struct nudge_timer *timer = timers->root;
    take_out(timers, timer);
    timer->expire(timer);
  }
  note_first(timers, now, now_ns);
  nudge_spin_unlock(&timers->lock);
}

void nudge_timer_cancel(struct nudge_timer *timer) {
  for (bool moved = true; moved;) {
    struct nudge_timers *timers = nudge_peek(&timer->heap);
    nudge_spin_lock(&timers->lock);
    moved = nudge_peek(&timer->heap) != timers;
    if (!moved && timer->link)
      take_out(timers, timer);
    nudge_spin_unlock(&timers->lock);
  }
}
