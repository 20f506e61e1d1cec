/*
 * The part of the poller that both back ends share: sleeping and waking, and cancelling.
 *
 * Only a ring's owner can cancel, so any other thread leaves the watch on the owner's list of
 * chores. While a watch is on that list its end is put off, since `done` may free it.
 */
#include "source/poller.h"

#include "interrupt/fail.h"
#include "source/backend.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#ifdef NUDGE_HAVE_LIBURING
#define BEST_BACKEND nudge_uring_backend
#else
#define BEST_BACKEND nudge_epoll_backend
#endif

_Atomic(const struct nudge_backend *) nudge_latest_backend;
int (*nudge_park_for_input)(int fd, uint64_t timeout_ns);
const struct nudge_hiding *nudge_hiding;

enum { AWAKE, ASLEEP, WOKEN };
enum { WATCHING, LISTED, ENDING };

static bool epoll_is_forced(void) {
  const char *value = secure_getenv("NUDGE_BACKEND");
  if (!value || !*value || strcmp(value, "auto") == 0)
    return false;
  if (strcmp(value, "epoll") != 0)
    nudge_fail("NUDGE_BACKEND must be auto or epoll, not '%.40s'", value);
  return true;
}

static int open_on(struct nudge_poller *poller, const struct nudge_backend *backend) {
  poller->backend = backend;
  return backend->open(poller);
}

int nudge_poller_open(struct nudge_poller *poller, bool movable) {
  *poller = (struct nudge_poller){.doorbell = NUDGE_HIDE(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK))};
  if (poller->doorbell < 0)
    return -errno;
  int error = open_on(poller, epoll_is_forced() || movable ? &nudge_epoll_backend : &BEST_BACKEND);
  if (error && poller->backend != &nudge_epoll_backend)
    error = open_on(poller, &nudge_epoll_backend);
  if (error)
    close(nudge_reveal(poller->doorbell));
  else if (!movable)
    nudge_latest_backend = poller->backend;
  return error;
}

void nudge_poller_close(struct nudge_poller *poller) {
  poller->backend->close(poller);
  close(nudge_reveal(poller->doorbell));
}

void nudge_poller_reopen(struct nudge_poller *poller) {
  nudge_poller_close(poller);
  int error = nudge_poller_open(poller, poller->backend == &nudge_epoll_backend);
  if (error)
    nudge_fail("cannot watch descriptors after fork: %s", strerror(-error));
}

void nudge_poller_restart(struct nudge_poller *poller) {
  const struct nudge_backend *backend = poller->backend;
  backend->close(poller);
  *poller = (struct nudge_poller){.doorbell = poller->doorbell};
  int error = open_on(poller, backend) ? open_on(poller, &nudge_epoll_backend) : 0;
  if (error)
    nudge_fail("cannot watch descriptors after a jump out of a check: %s", strerror(-error));
}

/* The release publishes the watch to the exchange in do_chores(). */
static void add_chore(struct nudge_poller *poller, struct nudge_watch *watch) {
  watch->next_chore = atomic_load_explicit(&poller->chores, memory_order_relaxed);
  while (!atomic_compare_exchange_weak_explicit(&poller->chores, &watch->next_chore, watch,
                                                memory_order_release, memory_order_relaxed))
    ;
}

static void do_chores(struct nudge_poller *poller) {
  struct nudge_watch *next = atomic_exchange_explicit(&poller->chores, NULL, memory_order_acquire);
  for (struct nudge_watch *watch; (watch = next);) {
    next = watch->next_chore;
    atomic_store_explicit(&watch->state, ENDING, memory_order_relaxed);
    if (!watch->in_kernel) {
      watch->done(watch, watch->result);
    } else if (!poller->backend->cancel(poller, watch)) {
      atomic_store_explicit(&watch->state, LISTED, memory_order_relaxed);
      add_chore(poller, watch);
    }
  }
}

static bool try_lock(struct nudge_poller *poller) {
  return !atomic_exchange_explicit(&poller->busy, true, memory_order_acquire);
}

static void unlock(struct nudge_poller *poller) {
  atomic_store_explicit(&poller->busy, false, memory_order_release);
}

__attribute__((noinline)) static void recover(struct nudge_poller *poller) {
  int error = poller->backend->recover(poller);
  if (error)
    nudge_fail("cannot watch descriptors after a blocking call: %s", strerror(-error));
  poller->abandoned = poller->dropped = false;
}

/* For the owner, which may be in a watch's `done`. Returns the argument for leave(). */
static bool enter(struct nudge_poller *poller) {
  if (poller->entered)
    return false;
  while (!try_lock(poller))
    nudge_arch_syscall(SYS_sched_yield, 0, 0, 0, 0, 0, 0);
  poller->entered = true;
  if (atomic_load_explicit(&poller->abandoned, memory_order_relaxed))
    recover(poller);
  return true;
}

static void leave(struct nudge_poller *poller, bool outermost) {
  if (outermost) {
    poller->entered = false;
    unlock(poller);
  }
}

static int start(struct nudge_poller *poller, struct nudge_watch *watch) {
  watch->poller = poller;
  watch->result = poller->backend->start(poller, watch);
  if (watch->result < 0)
    return watch->result;
  watch->in_kernel = watch->result == 0;
  atomic_store_explicit(&watch->state, watch->in_kernel ? WATCHING : LISTED, memory_order_relaxed);
  if (watch->in_kernel)
    LIST_INSERT_HEAD(&poller->watches, watch, link);
  else
    add_chore(poller, watch);
  return 0;
}

int nudge_poller_watch(struct nudge_poller *poller, struct nudge_watch *watch) {
  bool outermost = enter(poller);
  int error = start(poller, watch);
  leave(poller, outermost);
  return error;
}

/* The state only decides who goes on with the watch, so it needs no ordering. */
static int leave_watching(struct nudge_watch *watch, int state) {
  int old = WATCHING;
  atomic_compare_exchange_strong_explicit(&watch->state, &old, state, memory_order_relaxed,
                                          memory_order_relaxed);
  return old;
}

void nudge_watch_cancel(struct nudge_watch *watch) {
  struct nudge_poller *poller = watch->poller;
  if (leave_watching(watch, LISTED) != WATCHING)
    return;
  add_chore(poller, watch);
  nudge_poller_wake(poller);
}

void nudge_watch_finish(struct nudge_watch *watch, int result) {
  LIST_REMOVE(watch, link);
  watch->in_kernel = false;
  watch->result = result;
  if (leave_watching(watch, ENDING) != LISTED)
    watch->done(watch, result);
}

void nudge_poller_dispatch(struct nudge_poller *poller) {
  bool outermost = enter(poller);
  if (atomic_load_explicit(&poller->chores, memory_order_relaxed))
    do_chores(poller);
  poller->backend->collect(poller);
  leave(poller, outermost);
}

void nudge_poller_abandon(struct nudge_poller *poller) {
  if (!try_lock(poller))
    return;
  if (!LIST_EMPTY(&poller->watches))
    poller->abandoned = poller->backend->abandon(poller);
  for (struct nudge_watch *watch; (watch = LIST_FIRST(&poller->watches));)
    nudge_watch_finish(watch, watch->events ? (int)watch->events : POLLERR);
  do_chores(poller);
  unlock(poller);
}

void nudge_poller_drop_files(struct nudge_poller *poller) {
  if (!try_lock(poller))
    return;
  if (nudge_poller_keeps_files(poller)) {
    poller->backend->drop_files(poller);
    poller->dropped = true;
  }
  unlock(poller);
}

/* Every change of `sleep` is an exchange, so each side sees what the other wrote before its own. */
bool nudge_poller_sleep(struct nudge_poller *poller, uint64_t timeout_ns) {
  int result = 0;
  bool outermost = enter(poller);
  if (atomic_exchange(&poller->sleep, ASLEEP) == AWAKE && !poller->chores)
    result = poller->backend->sleep(poller, timeout_ns);
  atomic_exchange(&poller->sleep, AWAKE);
  leave(poller, outermost);
  if (result == -EBADF || result == -EOPNOTSUPP || result == -EINVAL || result == -EPERM)
    nudge_fail("cannot wait on %s (%s): was its descriptor closed, or its system call forbidden?",
               poller->backend->name, strerror(-result));
  return result != -EINTR;
}

void nudge_poller_wake(struct nudge_poller *poller) {
  if (atomic_exchange(&poller->sleep, WOKEN) == ASLEEP)
    nudge_doorbell_ring(poller->doorbell);
}
