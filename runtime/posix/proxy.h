/*
 * Kernel threads that take and hold locks for tasks.
 *
 * Some locks need an owner that the kernel knows, or are released by another process, which cannot
 * wake a task. A task hands each call on such a lock to its proxy, and waits for the answer. It
 * keeps that proxy for as long as the proxy holds a lock. If the task ends first so does the proxy,
 * and the kernel marks its robust mutexes as it would for any thread. A guest needs none, since it
 * has a kernel thread of its own.
 */
#ifndef NUDGE_POSIX_PROXY_H
#define NUDGE_POSIX_PROXY_H

/* What a call does to the number of locks held, if it returns 0 or EOWNERDEAD. */
enum nudge_effect { NUDGE_RELEASES = -1, NUDGE_KEEPS = 0, NUDGE_ACQUIRES = 1 };

/* For a task. Returns call(arg), or EAGAIN if no thread can be started. It keeps errno. */
int nudge_proxy_call(int (*call)(void *arg), void *arg, enum nudge_effect effect);

/* The thread id of the calling task's proxy, or -1 if the task holds nothing through one. */
int nudge_proxy_id(void);

#endif
