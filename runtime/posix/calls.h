/*
 * The functions of libc that the runtime takes over.
 *
 * A lock stays glibc's: its state is changed by glibc's code alone, and kernel threads wait for it
 * in glibc. What differs is that a task tries the lock and waits in the scheduler's table, and that
 * a release also wakes from that table. Locks of our own would be simpler to wait for, but would
 * change every program that links the runtime, and could not be shared with another process.
 *
 * For each NAME, entry.c defines NAME itself, nudge_libc.NAME is glibc's, and nudge_NAME serves
 * every caller from the time that the process first runs a task.
 */
#ifndef NUDGE_POSIX_CALLS_H
#define NUDGE_POSIX_CALLS_H

#include <pthread.h>
#include <signal.h>
#include <time.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and parameter lists. */
/* clang-format off */
#define NUDGE_UNTIL const struct timespec *time
#define NUDGE_UNTIL_ON clockid_t clock, NUDGE_UNTIL

/* X(name, the prefix of its alias in libc.a, parameters, arguments) */
#define NUDGE_POSIX_TAKING_CALLS(X)                                                                \
  X(pthread_mutex_lock, __, (pthread_mutex_t *mutex), (mutex))                                     \
  X(pthread_rwlock_rdlock, ___, (pthread_rwlock_t *lock), (lock))                                  \
  X(pthread_rwlock_wrlock, ___, (pthread_rwlock_t *lock), (lock))

#define NUDGE_POSIX_LOCK_CALLS(X)                                                                  \
  X(pthread_mutex_trylock, __, (pthread_mutex_t *mutex), (mutex))                                  \
  X(pthread_mutex_timedlock, __, (pthread_mutex_t *mutex, NUDGE_UNTIL), (mutex, time))             \
  X(pthread_mutex_clocklock, __, (pthread_mutex_t *mutex, NUDGE_UNTIL_ON), (mutex, clock, time))   \
  X(pthread_mutex_unlock, __, (pthread_mutex_t *mutex), (mutex))                                   \
  X(pthread_mutex_consistent, __, (pthread_mutex_t *mutex), (mutex))                               \
  X(pthread_mutex_setprioceiling, __, (pthread_mutex_t *mutex, int ceiling, int *old),             \
    (mutex, ceiling, old))                                                                         \
  X(pthread_rwlock_tryrdlock, ___, (pthread_rwlock_t *lock), (lock))                               \
  X(pthread_rwlock_trywrlock, ___, (pthread_rwlock_t *lock), (lock))                               \
  X(pthread_rwlock_timedrdlock, ___, (pthread_rwlock_t *lock, NUDGE_UNTIL), (lock, time))          \
  X(pthread_rwlock_timedwrlock, ___, (pthread_rwlock_t *lock, NUDGE_UNTIL), (lock, time))          \
  X(pthread_rwlock_clockrdlock, ___, (pthread_rwlock_t *lock, NUDGE_UNTIL_ON),                     \
    (lock, clock, time))                                                                           \
  X(pthread_rwlock_clockwrlock, ___, (pthread_rwlock_t *lock, NUDGE_UNTIL_ON),                     \
    (lock, clock, time))                                                                           \
  X(pthread_rwlock_unlock, ___, (pthread_rwlock_t *lock), (lock))                                  \
  X(pthread_spin_lock, __, (pthread_spinlock_t *lock), (lock))                                     \
  X(pthread_spin_unlock, __, (pthread_spinlock_t *lock), (lock))                                   \
  X(pthread_once, __, (pthread_once_t *once, void (*routine)(void)), (once, routine))              \
  X(pthread_cond_clockwait, __, (pthread_cond_t *cond, pthread_mutex_t *mutex, NUDGE_UNTIL_ON),    \
    (cond, mutex, clock, time))

/* On x86-64, glibc also has an older version of these, with another layout of pthread_cond_t. */
#define NUDGE_POSIX_COND_CALLS(X)                                                                  \
  X(pthread_cond_wait, __, (pthread_cond_t *cond, pthread_mutex_t *mutex), (cond, mutex))          \
  X(pthread_cond_timedwait, __, (pthread_cond_t *cond, pthread_mutex_t *mutex, NUDGE_UNTIL),       \
    (cond, mutex, time))                                                                           \
  X(pthread_cond_signal, __, (pthread_cond_t *cond), (cond))                                       \
  X(pthread_cond_broadcast, __, (pthread_cond_t *cond), (cond))

/* These pass the id of a thread to the kernel. */
#define NUDGE_POSIX_THREAD_CALLS(X)                                                                \
  X(pthread_getattr_np, __, (pthread_t thread, pthread_attr_t *attr), (thread, attr))              \
  X(pthread_getaffinity_np, __, (pthread_t thread, size_t size, cpu_set_t *set),                   \
    (thread, size, set))                                                                           \
  X(pthread_setaffinity_np, __, (pthread_t thread, size_t size, const cpu_set_t *set),             \
    (thread, size, set))                                                                           \
  X(pthread_getschedparam, __, (pthread_t thread, int *policy, struct sched_param *param),         \
    (thread, policy, param))                                                                       \
  X(pthread_setschedparam, __, (pthread_t thread, int policy, const struct sched_param *param),    \
    (thread, policy, param))                                                                       \
  X(pthread_setschedprio, __, (pthread_t thread, int priority), (thread, priority))                \
  X(pthread_getcpuclockid, __, (pthread_t thread, clockid_t *clock), (thread, clock))              \
  X(pthread_sigqueue, __, (pthread_t thread, int number, const union sigval value),                \
    (thread, number, value))
/* clang-format on */

#define NUDGE_POSIX_PLAIN_CALLS(X) NUDGE_POSIX_LOCK_CALLS(X) NUDGE_POSIX_THREAD_CALLS(X)
#define NUDGE_POSIX_CALLS(X)                                                                       \
  NUDGE_POSIX_TAKING_CALLS(X) NUDGE_POSIX_PLAIN_CALLS(X) NUDGE_POSIX_COND_CALLS(X)

#define NUDGE_DECLARE_FIELD(name, prefix, parameters, arguments) int(*_Atomic name) parameters;
#define NUDGE_DECLARE_CALL(name, prefix, parameters, arguments) int nudge_##name parameters;
/* NOLINTEND(bugprone-macro-parentheses) */

extern struct nudge_libc {
  NUDGE_POSIX_CALLS(NUDGE_DECLARE_FIELD)
} nudge_libc;

NUDGE_POSIX_CALLS(NUDGE_DECLARE_CALL)

/* What syscall() does for a futex call and for gettid. Both return as the kernel does. */
long nudge_futex(long word, long operation, long value, long timeout, long word2, long value3);
long nudge_gettid(void);

#endif
