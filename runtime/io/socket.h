/* Transfers on sockets, for the calls that take any descriptor. Both may return -ENOTSOCK. */
#ifndef NUDGE_IO_SOCKET_H
#define NUDGE_IO_SOCKET_H

#include "io/call.h"

long nudge_socket_read(struct nudge_call *call, void *buffer, size_t size);
long nudge_socket_write(struct nudge_call *call, const void *buffer, size_t size);

#endif
