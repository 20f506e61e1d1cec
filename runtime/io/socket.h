/* Sockets, for the calls that take any descriptor. The transfers may return -ENOTSOCK. */
#ifndef NUDGE_IO_SOCKET_H
#define NUDGE_IO_SOCKET_H

#include "io/call.h"

long nudge_socket_read(struct nudge_call *call, void *buffer, size_t size);
long nudge_socket_write(struct nudge_call *call, const void *buffer, size_t size);

/* Returns SOCK_STREAM or the like, or -errno. */
long nudge_socket_type(int fd);

/*
 * Whether a transfer on a stream that poll() calls `ready` would fail. A call that has moved some
 * bytes must then stop, or it would take the error from the next call.
 */
bool nudge_socket_fails_next(int fd, int events, int ready);

#endif
