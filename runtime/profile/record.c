/*
 * The program's side of `nudge profile`: a periodic handler on each thread, which times its own
 * calls. It learns how long a gap was and whether the thread had the core, but not the cause: by
 * the time that it runs, the slow call has long returned. The profiler finds that from outside.
 */
#include "interrupt/clock.h"
#include "interrupt/schedule.h"
#include "interrupt/start.h"
#include "interrupt/thread.h"
#include "profile/board.h"

#include <errno.h>
#include <limits.h>
#include <nudge/interrupt.h>
#include <sched.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <unistd.h>

/* Audits come at least this often, so that short absences and clock drift do not pile up. */
#define AUDIT_PERIOD_NS UINT64_C(1000000)

static struct nudge_board *board;
static int board_id;

/* The thread's slot. A key takes none of the runtime's scarce static TLS. */
static pthread_key_t slot_key;

struct absence {
  uint64_t ns;
  int64_t sleeps;
  int64_t preemptions;
};

static uint64_t smaller(uint64_t a, uint64_t b) {
  return a < b ? a : b;
}

/* Returns the thread's time off the core since its last audit. */
static struct absence audit(struct nudge_slot *slot, uint64_t now) {
  /* Reading the CPU clock can end the time slice, so it comes last: that absence is the next's. */
  struct rusage usage = {0};
  getrusage(RUSAGE_THREAD, &usage);
  const uint64_t cpu = nudge_board_clock(CLOCK_THREAD_CPUTIME_ID);

  const struct absence absence = {
      .ns = nudge_excess(now - slot->audit_ns, cpu - slot->audit_cpu_ns),
      .sleeps = usage.ru_nvcsw - slot->audit_sleeps,
      .preemptions = usage.ru_nivcsw - slot->audit_preemptions,
  };
  slot->audit_ns = now;
  slot->audit_cpu_ns = cpu;
  slot->audit_sleeps = usage.ru_nvcsw;
  slot->audit_preemptions = usage.ru_nivcsw;
  return absence;
}

static void count_interval(struct nudge_tally *tally, uint64_t length) {
  tally->buckets[nudge_bucket_of(length)]++;
  tally->total_ns += length;
  if (length > tally->longest_ns)
    tally->longest_ns = length;
}

/* Counts an interval that was long, or that the profiler had a hand in. */
static void count_gap(struct nudge_slot *slot, uint64_t now) {
  /* Before the audit: a stop that lands in its system calls belongs to the next interval. */
  const uint64_t visit = __atomic_exchange_n(&slot->visit_ns, 0, __ATOMIC_RELAXED);
  const uint32_t stops = __atomic_exchange_n(&slot->stops, 0, __ATOMIC_RELAXED);
  const struct absence absence = audit(slot, now);

  /* With no switch of threads, only a hypervisor can have taken the time. */
  enum nudge_activity reason = NUDGE_STOLEN;
  if (absence.sleeps > stops)
    reason = NUDGE_BLOCKED;
  else if (stops > 0 || absence.preemptions > 0)
    reason = NUDGE_DESCHEDULED;

  const uint64_t running = nudge_excess(now - slot->last_ns, absence.ns);
  const uint64_t absent = nudge_excess(now - slot->last_ns - running, visit);
  const uint64_t length = running + absent;

  if (__atomic_load_n(&slot->watched_ns, __ATOMIC_RELAXED) == slot->last_ns) {
    __atomic_store_n(&slot->watched_end.length_ns, length, __ATOMIC_RELAXED);
    __atomic_store_n(&slot->watched_end.running_ns, running, __ATOMIC_RELAXED);
    __atomic_store_n(&slot->watched_end.cpu_ns, slot->audit_cpu_ns, __ATOMIC_RELAXED);
    /* Publishes the three fields above. */
    __atomic_store_n(&slot->watched_end.start_ns, slot->last_ns, __ATOMIC_RELEASE);
  }

  /* Part of a visit is charged to the thread's own CPU clock, and would pass for a short gap. */
  if (visit != 0 && length < board->interval_ns + NUDGE_VISIT_NS)
    return;
  count_interval(&slot->tally, length);
  if (length <= board->gap_ns)
    return;
  const uint64_t late = length - board->interval_ns;
  slot->tally.gaps++;
  slot->tally.late_ns[reason] += smaller(absent, late);
  __atomic_fetch_add(&slot->tally.late_ns[NUDGE_RUNNING], nudge_excess(late, absent),
                     __ATOMIC_RELAXED);
}

static void record(void *unused) {
  (void)unused;
  struct nudge_slot *slot = pthread_getspecific(slot_key);
  if (!slot)
    return;
  const uint64_t now = nudge_board_clock(CLOCK_MONOTONIC);
  if (now - slot->last_ns > board->gap_ns || __atomic_load_n(&slot->visit_ns, __ATOMIC_RELAXED)) {
    count_gap(slot, now);
  } else {
    count_interval(&slot->tally, now - slot->last_ns);
    if (now - slot->audit_ns > AUDIT_PERIOD_NS)
      audit(slot, now);
  }
  __atomic_store_n(&slot->core, sched_getcpu(), __ATOMIC_RELAXED);
  /* Whoever sees the new interval also sees how the old one ended. */
  __atomic_store_n(&slot->last_ns, now, __ATOMIC_RELEASE);
}

static struct nudge_slot *claim_slot(void) {
  for (uint32_t i = 0; i < NUDGE_BOARD_SLOTS; i++) {
    uint32_t state = NUDGE_SLOT_FREE;
    /* Orders our writes to the slot after the profiler's last reads of it. */
    if (!__atomic_compare_exchange_n(&board->slots[i].state, &state, NUDGE_SLOT_CLAIMED, false,
                                     __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
      continue;
    __atomic_fetch_max(&board->slots_used, i + 1, __ATOMIC_RELAXED);
    return &board->slots[i];
  }
  __atomic_fetch_add(&board->unseated, 1, __ATOMIC_RELAXED);
  return NULL;
}

static void hold_for_life(pthread_mutex_t *mutex) {
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
  pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
  pthread_mutex_init(mutex, &attributes);
  pthread_mutexattr_destroy(&attributes);
  pthread_mutex_lock(mutex);
}

/* The kernel gives the id of the board's maker as zero to a namespace that cannot see it. */
static bool sees_profiler(void) {
  struct shmid_ds segment;
  return shmctl(board_id, IPC_STAT, &segment) == 0 && segment.shm_cpid != 0;
}

static bool take_seat(void) {
  struct nudge_slot *slot = claim_slot();
  pthread_setspecific(slot_key, slot);
  if (!slot)
    return false;
  /* This also takes the page faults, before any interval is being timed. */
  memset(&slot->pid, 0, sizeof *slot - offsetof(struct nudge_slot, pid));
  hold_for_life(&slot->alive);
  slot->pid = getpid();
  slot->tid = sees_profiler() ? gettid() : 0;
  slot->core = sched_getcpu();
  slot->held_address = (uintptr_t)&nudge_self.abi.held;
  slot->locked_streams_address = (uintptr_t)&nudge_self.locked_streams;
  slot->disabled_address = (uintptr_t)&nudge_self.disabled;
  slot->disabled_at_address = (uintptr_t)&nudge_self.schedule->disabled_at;
  slot->interval_ticks = (int64_t)nudge_ns_to_ticks(board->interval_ns);
  slot->now_address = (uintptr_t)&nudge_self.schedule->now;
  slot->rest_until_address = (uintptr_t)&nudge_self.schedule->rest_until;
  slot->last_ns = nudge_board_clock(CLOCK_MONOTONIC);
  audit(slot, slot->last_ns);
  /* Publishes the slot. */
  __atomic_store_n(&slot->state, NUDGE_SLOT_LIVE, __ATOMIC_RELEASE);
  return true;
}

static void start_thread(void) {
  /* A slot stands for a kernel thread, which the profiler samples. A task has none. */
  if (nudge_self.worker)
    return;
  const int id = nudge_every(board->interval_ns, record, NULL);
  if (id > 0 && !take_seat())
    nudge_cancel(id);
}

/* The child of a fork keeps the handler, but the slot is its parent's. */
static void reseat_child(void) {
  const int saved_errno = errno;
  if (pthread_getspecific(slot_key))
    take_seat();
  errno = saved_errno;
}

/* A daemon may start a program long after the profiler has gone, so a stale id is no error. */
static struct nudge_board *attach(const char *text) {
  char *end = NULL;
  const unsigned long id = strtoul(text, &end, 10);
  struct shmid_ds segment;
  if (end == text || *end || id > INT_MAX || shmctl((int)id, IPC_STAT, &segment) != 0 ||
      segment.shm_segsz != sizeof(struct nudge_board))
    return NULL;
  board_id = (int)id;
  struct nudge_board *found = shmat(board_id, NULL, 0);
  if ((intptr_t)found == -1)
    return NULL;
  if (found->magic == NUDGE_BOARD_MAGIC)
    return found;
  shmdt(found);
  return NULL;
}

/* Early, so that in a static program it comes before the constructors that may hold probes. */
__attribute__((constructor(101))) static void start_profile(void) {
  const char *id = secure_getenv(NUDGE_BOARD_VARIABLE);
  if (!id)
    return;
  const int saved_errno = errno;
  board = attach(id);
  if (board && pthread_key_create(&slot_key, NULL) == 0 &&
      pthread_atfork(NULL, NULL, reseat_child) == 0) {
    __atomic_store_n(&board->attached, 1, __ATOMIC_RELAXED);
    nudge_on_thread_start(start_thread);
  }
  errno = saved_errno;
}
