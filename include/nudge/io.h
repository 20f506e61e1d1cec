/*
 * Blocking-style I/O: the calling task waits, and its worker runs other tasks. On a thread that is
 * not a task, the thread waits.
 *
 * The calls take ordinary descriptors, blocking or not, from any origin. They return -errno and
 * leave errno alone. None returns -EINTR or -EAGAIN, and none raises SIGPIPE.
 *
 * A deadline, such as nudge_deadline(timeout_ns), ends a call with -ETIMEDOUT. With 0 the call
 * tries once, and NUDGE_FOREVER never comes. A regular file is always ready, so no deadline applies
 * to it.
 */
#ifndef NUDGE_IO_H
#define NUDGE_IO_H

#include <nudge/task.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Reads what is there, and waits if nothing is. Returns the bytes read, or 0 at the end. */
ssize_t nudge_read(int fd, void *buffer, size_t size, uint64_t deadline);

/* Writes everything. If an error or the deadline comes after some bytes, returns their number. */
ssize_t nudge_write(int fd, const void *buffer, size_t size, uint64_t deadline);

/*
 * As the socket calls of the same names. MSG_DONTWAIT is a deadline of 0. The sends go on until
 * everything is sent, as nudge_write() does, and so do the receives with MSG_WAITALL.
 */
ssize_t nudge_recvfrom(int fd, void *buffer, size_t size, int flags, struct sockaddr *from,
                       socklen_t *from_size, uint64_t deadline);
ssize_t nudge_sendto(int fd, const void *buffer, size_t size, int flags, const struct sockaddr *to,
                     socklen_t to_size, uint64_t deadline);
ssize_t nudge_recvmsg(int fd, struct msghdr *message, int flags, uint64_t deadline);
ssize_t nudge_sendmsg(int fd, const struct msghdr *message, int flags, uint64_t deadline);

/* Returns a close-on-exec socket. It leaves the listener non-blocking. */
int nudge_accept(int listener, struct sockaddr *peer, socklen_t *peer_size, uint64_t deadline);

/* Returns 0 once connected. After a failure or a timeout, close the socket. */
int nudge_connect(int fd, const struct sockaddr *peer, socklen_t peer_size, uint64_t deadline);

/* Waits until `fd` is ready for any of `events`, and returns what poll() would put in revents. */
int nudge_ready(int fd, int events, uint64_t deadline);

/* As the file calls of the same names. nudge_pwrite() writes everything, as nudge_write() does. */
int nudge_open(const char *path, int flags, mode_t mode);
ssize_t nudge_pread(int fd, void *buffer, size_t size, int64_t offset);
ssize_t nudge_pwrite(int fd, const void *buffer, size_t size, int64_t offset);
int nudge_fsync(int fd);

/*
 * Ends the calls that wait on `fd` with -EBADF, and then closes it, so that none of them can reach
 * the next descriptor of that number. Plain close() is right where no call is in progress.
 */
int nudge_close(int fd);

/*
 * Runs function(arg), which may block, on a helper thread while the task waits. It has the caller's
 * signal mask. A plain thread or a handler runs it itself. Returns 0; -EINVAL; -EAGAIN if there is
 * no helper and none can be started.
 */
int nudge_offload(void (*function)(void *arg), void *arg);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
