/* A task's reads and writes, with the results that the kernel gives a thread. */
#ifndef NUDGE_RUN_TRANSFER_H
#define NUDGE_RUN_TRANSFER_H

#include <sys/socket.h>

/* The bytes are those of `message`. Each returns a result, or NUDGE_AT_HOME. */
long nudge_run_send(int fd, const struct msghdr *message, int flags);
long nudge_run_receive(int fd, struct msghdr *message, int flags);

/* As sendto and recvfrom, which cost the kernel less. */
long nudge_run_send_to(int fd, const void *buffer, size_t size, int flags, const void *to,
                       socklen_t to_size);
long nudge_run_receive_from(int fd, void *buffer, size_t size, int flags, void *from,
                            socklen_t *from_size);

/* On any descriptor. */
long nudge_run_writev(int fd, const struct iovec *pieces, int count);
long nudge_run_readv(int fd, const struct iovec *pieces, int count);

#endif
