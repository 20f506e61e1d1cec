/*
 * Read-write locks. Readers and writers wait in two queues, and an unlock wakes all of the first
 * and one of the second.
 *
 * glibc lets readers pass a waiting writer unless the lock is of the kind that prefers writers. A
 * writer that only tries is invisible to it, so for that kind a proxy does the waiting.
 */
#include "posix/calls.h"
#include "posix/contend.h"
#include "posix/proxy.h"
#include "posix/queue.h"

#include <errno.h>
#include <limits.h>

enum access { READ, WRITE };

struct request {
  pthread_rwlock_t *lock;
  enum access access;
  struct nudge_limit limit;
};

static const void *queue(const pthread_rwlock_t *lock, enum access access) {
  return access == WRITE ? &lock->__data.__writers : &lock->__data.__readers;
}

static int writer(const pthread_rwlock_t *lock) {
  return __atomic_load_n(&lock->__data.__cur_writer, __ATOMIC_RELAXED);
}

static bool is_shared_with_task(const pthread_rwlock_t *lock) {
  return nudge_unlikely(lock->__data.__shared) && nudge_in_task();
}

static int lock_in_libc(void *arg) {
  const struct request *r = arg;
  if (!r->limit.time)
    return r->access == WRITE ? nudge_libc.pthread_rwlock_wrlock(r->lock)
                              : nudge_libc.pthread_rwlock_rdlock(r->lock);
  if (r->access == READ)
    return nudge_libc.pthread_rwlock_clockrdlock(r->lock, r->limit.clock, r->limit.time);
  return nudge_libc.pthread_rwlock_clockwrlock(r->lock, r->limit.clock, r->limit.time);
}

static int try_in_libc(void *arg) {
  const struct request *r = arg;
  return r->access == WRITE ? nudge_libc.pthread_rwlock_trywrlock(r->lock)
                            : nudge_libc.pthread_rwlock_tryrdlock(r->lock);
}

static int unlock_in_libc(void *lock) {
  return nudge_libc.pthread_rwlock_unlock(lock);
}

/* A thread that began its unlock before the first task ran wakes nobody. */
static int attempt(void *request, uint64_t *pause_ns) {
  *pause_ns = NUDGE_LONG_PAUSE_NS;
  return try_in_libc(request);
}

static bool wake(const pthread_rwlock_t *lock) {
  int writers = nudge_posix_wake(queue(lock, WRITE), 1);
  return writers + nudge_posix_wake(queue(lock, READ), INT_MAX) > 0;
}

static int lock_in_task(struct request *request) {
  pthread_rwlock_t *lock = request->lock;
  if (!nudge_limit_is_valid(request->limit))
    return EINVAL;
  int result = try_in_libc(request);
  if (result != EBUSY)
    return result;
  int holder = writer(lock);
  if (holder == nudge_owner_id() || holder == nudge_proxy_id())
    return EDEADLK;
  if (request->access == WRITE &&
      lock->__data.__flags == PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP)
    return nudge_proxy_call(lock_in_libc, request, NUDGE_ACQUIRES);
  return nudge_contend((struct nudge_contest){request, queue(lock, request->access), attempt},
                       request->limit);
}

static int acquire(pthread_rwlock_t *lock, enum access access, struct nudge_limit limit) {
  struct request request = {lock, access, limit};
  if (is_shared_with_task(lock))
    return nudge_proxy_call(lock_in_libc, &request, NUDGE_ACQUIRES);
  int result = nudge_posix_may_park() ? lock_in_task(&request) : lock_in_libc(&request);
  /* While it waited in glibc, the caller had a share in the lock that kept others out. */
  if (result == ETIMEDOUT)
    wake(lock);
  return result;
}

static int try(pthread_rwlock_t *lock, enum access access) {
  struct request request = {lock, access, NUDGE_NO_LIMIT};
  return is_shared_with_task(lock) ? nudge_proxy_call(try_in_libc, &request, NUDGE_ACQUIRES)
                                   : try_in_libc(&request);
}

int nudge_pthread_rwlock_rdlock(pthread_rwlock_t *lock) {
  return acquire(lock, READ, NUDGE_NO_LIMIT);
}

int nudge_pthread_rwlock_wrlock(pthread_rwlock_t *lock) {
  return acquire(lock, WRITE, NUDGE_NO_LIMIT);
}

int nudge_pthread_rwlock_tryrdlock(pthread_rwlock_t *lock) {
  return try(lock, READ);
}

int nudge_pthread_rwlock_trywrlock(pthread_rwlock_t *lock) {
  return try(lock, WRITE);
}

int nudge_pthread_rwlock_timedrdlock(pthread_rwlock_t *lock, const struct timespec *time) {
  return acquire(lock, READ, (struct nudge_limit){CLOCK_REALTIME, time});
}

int nudge_pthread_rwlock_timedwrlock(pthread_rwlock_t *lock, const struct timespec *time) {
  return acquire(lock, WRITE, (struct nudge_limit){CLOCK_REALTIME, time});
}

int nudge_pthread_rwlock_clockrdlock(pthread_rwlock_t *lock, clockid_t clock,
                                     const struct timespec *time) {
  return acquire(lock, READ, (struct nudge_limit){clock, time});
}

int nudge_pthread_rwlock_clockwrlock(pthread_rwlock_t *lock, clockid_t clock,
                                     const struct timespec *time) {
  return acquire(lock, WRITE, (struct nudge_limit){clock, time});
}

int nudge_pthread_rwlock_unlock(pthread_rwlock_t *lock) {
  bool by_proxy = nudge_in_task() && (lock->__data.__shared || writer(lock) == nudge_proxy_id());
  int result =
      by_proxy ? nudge_proxy_call(unlock_in_libc, lock, NUDGE_RELEASES) : unlock_in_libc(lock);
  if (wake(lock))
    nudge_give_way();
  return result;
}
