/* libc's calls that read and write. */
#include "run/blocking.h"
#include "run/transfer.h"

#include <sys/eventfd.h>
#include <sys/uio.h>
#include <unistd.h>

NUDGE_RUN_ENTRY ssize_t read(int fd, void *buffer, size_t size) {
  NUDGE_RUN_SERVE(nudge_run_readv(fd, &(struct iovec){buffer, size}, 1), read, fd, buffer, size);
}

NUDGE_RUN_ENTRY ssize_t write(int fd, const void *buffer, size_t size) {
  NUDGE_RUN_SERVE(nudge_run_writev(fd, &(struct iovec){(void *)buffer, size}, 1), write, fd, buffer,
                  size);
}

NUDGE_RUN_ENTRY ssize_t readv(int fd, const struct iovec *pieces, int count) {
  NUDGE_RUN_SERVE(nudge_run_readv(fd, pieces, count), readv, fd, pieces, count);
}

NUDGE_RUN_ENTRY ssize_t writev(int fd, const struct iovec *pieces, int count) {
  NUDGE_RUN_SERVE(nudge_run_writev(fd, pieces, count), writev, fd, pieces, count);
}

NUDGE_RUN_ENTRY ssize_t recv(int fd, void *buffer, size_t size, int flags) {
  NUDGE_RUN_SERVE(nudge_run_receive_from(fd, buffer, size, flags, NULL, NULL), recv, fd, buffer,
                  size, flags);
}

NUDGE_RUN_ENTRY ssize_t send(int fd, const void *buffer, size_t size, int flags) {
  NUDGE_RUN_SERVE(nudge_run_send_to(fd, buffer, size, flags, NULL, 0), send, fd, buffer, size,
                  flags);
}

NUDGE_RUN_ENTRY ssize_t recvfrom(int fd, void *buffer, size_t size, int flags, __SOCKADDR_ARG from,
                                 socklen_t *from_size) {
  NUDGE_RUN_SERVE(nudge_run_receive_from(fd, buffer, size, flags, from.__sockaddr__, from_size),
                  recvfrom, fd, buffer, size, flags, from, from_size);
}

NUDGE_RUN_ENTRY ssize_t sendto(int fd, const void *buffer, size_t size, int flags,
                               __CONST_SOCKADDR_ARG to, socklen_t to_size) {
  NUDGE_RUN_SERVE(nudge_run_send_to(fd, buffer, size, flags, to.__sockaddr__, to_size), sendto, fd,
                  buffer, size, flags, to, to_size);
}

NUDGE_RUN_ENTRY ssize_t recvmsg(int fd, struct msghdr *message, int flags) {
  NUDGE_RUN_SERVE(nudge_run_receive(fd, message, flags), recvmsg, fd, message, flags);
}

NUDGE_RUN_ENTRY ssize_t sendmsg(int fd, const struct msghdr *message, int flags) {
  NUDGE_RUN_SERVE(nudge_run_send(fd, message, flags), sendmsg, fd, message, flags);
}

/* libc's versions of these call its own read and recv, past the ones above. */

NUDGE_RUN_ENTRY int eventfd_read(int fd, eventfd_t *value) {
  return read(fd, value, sizeof *value) == sizeof *value ? 0 : -1;
}

NUDGE_RUN_ENTRY ssize_t __read_chk(int fd, void *buffer, size_t size, size_t room) {
  nudge_check_room(size, room);
  return read(fd, buffer, size);
}

NUDGE_RUN_ENTRY ssize_t __recv_chk(int fd, void *buffer, size_t size, size_t room, int flags) {
  nudge_check_room(size, room);
  return recv(fd, buffer, size, flags);
}

NUDGE_RUN_ENTRY ssize_t __recvfrom_chk(int fd, void *buffer, size_t size, size_t room, int flags,
                                       __SOCKADDR_ARG from, socklen_t *from_size) {
  nudge_check_room(size, room);
  return recvfrom(fd, buffer, size, flags, from, from_size);
}
