/* Helper threads, for work that blocks. They start on demand, and end after a second without work.
 */
#include "io/fork.h"
#include "task/park.h"
#include "task/spin.h"

#include <nudge/io.h>
#include <signal.h>
#include <string.h>

enum { MOST_HELPERS = 512, IDLE_NS = 1000000000 };

struct job {
  void (*function)(void *);
  void *arg;
  int error;
  _Atomic uint32_t ended;
  struct job *next;
};

static struct {
  nudge_spin lock;
  struct job *first, *last;
  unsigned queued, helpers, idle;
  _Atomic uint32_t arrivals;
} pool;

static void forget_helpers(void) {
  memset(&pool, 0, sizeof pool);
}

/* The caller holds the lock. */
static struct job *take_job(void) {
  struct job *job = pool.first;
  if (job) {
    pool.first = job->next;
    pool.queued--;
  }
  return job;
}

static void end_job(struct job *job, int error) {
  job->error = error;
  job->ended = true;
  nudge_futex_wake(&job->ended, 1);
}

/* A helper counts as idle before it reports a job, so the task's next job starts no other. */
static void *help(void *arg) {
  struct job *finished = NULL;
  for (bool timed_out = false;;) {
    nudge_spin_lock(&pool.lock);
    struct job *job = take_job();
    uint32_t arrivals = pool.arrivals;
    pool.idle += (finished != NULL) - (job || timed_out);
    pool.helpers -= !job && timed_out;
    nudge_spin_unlock(&pool.lock);
    if (finished)
      end_job(finished, 0);
    finished = job;
    if (job)
      job->function(job->arg);
    else if (timed_out)
      return arg;
    timed_out =
        !job && nudge_futex_wait(&pool.arrivals, arrivals, nudge_deadline(IDLE_NS)) == -ETIMEDOUT;
  }
}

static bool start_helper(void) {
  int saved_errno = errno;
  pthread_attr_t attributes;
  pthread_t thread;
  sigset_t all;
  sigfillset(&all);
  nudge_hold();
  pthread_attr_init(&attributes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  bool started = pthread_attr_setsigmask_np(&attributes, &all) == 0 &&
                 pthread_create(&thread, &attributes, help, NULL) == 0;
  pthread_attr_destroy(&attributes);
  nudge_release();
  errno = saved_errno;
  return started;
}

/* Takes back a helper that was counted and did not start. Without any, the queued jobs fail. */
static void discount_helper(void) {
  struct job *failed = NULL;
  nudge_spin_lock(&pool.lock);
  pool.idle--;
  if (--pool.helpers == 0) {
    failed = pool.first;
    pool.first = NULL;
    pool.queued = 0;
  }
  nudge_spin_unlock(&pool.lock);
  for (struct job *job; (job = failed);) {
    failed = job->next;
    end_job(job, -EAGAIN);
  }
}

/* Returns whether the job needs a new helper, which is then counted already. */
static bool queue_job(struct job *job) {
  nudge_spin_lock(&pool.lock);
  *(pool.first ? &pool.last->next : &pool.first) = job;
  pool.last = job;
  pool.arrivals++;
  bool needs_helper = ++pool.queued > pool.idle && pool.helpers < MOST_HELPERS;
  pool.helpers += needs_helper;
  pool.idle += needs_helper;
  nudge_spin_unlock(&pool.lock);
  return needs_helper;
}

int nudge_offload(void (*function)(void *), void *arg) {
  if (!function)
    return -EINVAL;
  if (!nudge_may_park()) {
    function(arg);
    return 0;
  }
  static _Atomic bool ready_for_fork;
  nudge_after_fork(&ready_for_fork, forget_helpers);
  struct job job = {.function = function, .arg = arg};
  if (queue_job(&job) && !start_helper())
    discount_helper();
  nudge_futex_wake(&pool.arrivals, 1);
  while (!job.ended)
    nudge_futex_wait(&job.ended, false, NUDGE_FOREVER);
  return job.error;
}
