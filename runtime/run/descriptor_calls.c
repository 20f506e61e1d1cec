/* The calls that make, change and close descriptors, and those that can wait only at home. */
#include "run/blocking.h"
#include "run/descriptor.h"
#include "run/hidden.h"

#include <fcntl.h>
#include <stdarg.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <unistd.h>

struct nudge_descriptor nudge_descriptors[NUDGE_DESCRIPTORS];
_Atomic uint32_t nudge_mode_changes = 1;
_Atomic bool nudge_has_low_water_marks;
_Atomic bool nudge_has_signalfd;

bool nudge_descriptor_blocks(int fd) {
  long flags = nudge_fcntl(fd, F_GETFL, 0);
  return flags >= 0 && !(flags & O_NONBLOCK);
}

/* It only reads a hint that is clear already, so that a sweep of numbers touches no page. */
static int forget(int fd) {
  struct nudge_descriptor *known = nudge_descriptor(fd);
  if (known->is_no_socket || known->patient_at[0] || known->patient_at[1]) {
    nudge_poke(&known->is_no_socket, false);
    nudge_poke(&known->patient_at[0], 0);
    nudge_poke(&known->patient_at[1], 0);
  }
  return fd;
}

static void give_up(int fd) {
  forget(fd);
  nudge_call_bequeath(fd);
}

NUDGE_RUN_ENTRY int close(int fd) {
  if (nudge_is_hidden(fd))
    return (int)nudge_run_return(-EBADF);
  give_up(fd);
  NUDGE_RUN_SERVE(nudge_arch_syscall(SYS_close, fd, 0, 0, 0, 0, 0), close, fd);
}

NUDGE_RUN_ENTRY int dup2(int from, int to) {
  nudge_refuse_hidden("dup2", to);
  give_up(to);
  return NUDGE_REAL(dup2)(from, to);
}

NUDGE_RUN_ENTRY int dup3(int from, int to, int flags) {
  nudge_refuse_hidden("dup3", to);
  give_up(to);
  return NUDGE_REAL(dup3)(from, to, flags);
}

/* Like libc's, these two pass one more argument whether or not they were given it. */
#define TAKE_ARGUMENT(last)                                                                        \
  ({                                                                                               \
    va_list list;                                                                                  \
    va_start(list, last);                                                                          \
    void *taken = va_arg(list, void *);                                                            \
    va_end(list);                                                                                  \
    taken;                                                                                         \
  })

NUDGE_RUN_ENTRY int fcntl(int fd, int command, ...) {
  void *argument = TAKE_ARGUMENT(command);
  if (command == F_SETLKW || command == F_OFD_SETLKW)
    nudge_run_go_home();
  int result = NUDGE_REAL(fcntl)(fd, command, argument);
  if (command == F_SETFL)
    nudge_mode_changes += 2;
  return result;
}

NUDGE_RUN_ENTRY int fcntl64(int fd, int command, ...) __attribute__((alias("fcntl")));

NUDGE_RUN_ENTRY int ioctl(int fd, unsigned long request, ...) {
  int result = NUDGE_REAL(ioctl)(fd, request, TAKE_ARGUMENT(request));
  if (request == FIONBIO)
    nudge_mode_changes += 2;
  return result;
}

NUDGE_RUN_ENTRY int setsockopt(int fd, int level, int name, const void *value, socklen_t size) {
  int result = NUDGE_REAL(setsockopt)(fd, level, name, value, size);
  if (result != 0 || level != SOL_SOCKET)
    return result;
  if (name == SO_RCVTIMEO || name == SO_SNDTIMEO)
    nudge_mode_changes += 2;
  if (name == SO_RCVLOWAT)
    nudge_has_low_water_marks = true;
  return 0;
}

NUDGE_RUN_ENTRY int socket(int domain, int type, int protocol) {
  return forget(NUDGE_REAL(socket)(domain, type, protocol));
}

/*
 * For calls that have no flag against blocking. Another process may share the descriptor's mode, so
 * that must not change even for a moment.
 */
static void go_home_if_blocks(int fd) {
  if (nudge_run_is_task() && nudge_descriptor_blocks(fd))
    nudge_run_go_home();
}

NUDGE_RUN_ENTRY int accept4(int fd, __SOCKADDR_ARG peer, socklen_t *size, int flags) {
  go_home_if_blocks(fd);
  return forget(NUDGE_REAL(accept4)(fd, peer, size, flags));
}

NUDGE_RUN_ENTRY int accept(int fd, __SOCKADDR_ARG peer, socklen_t *size) {
  go_home_if_blocks(fd);
  return forget(NUDGE_REAL(accept)(fd, peer, size));
}

NUDGE_RUN_ENTRY int connect(int fd, __CONST_SOCKADDR_ARG peer, socklen_t size) {
  go_home_if_blocks(fd);
  return NUDGE_REAL(connect)(fd, peer, size);
}

NUDGE_RUN_ENTRY int recvmmsg(int fd, struct mmsghdr *messages, unsigned count, int flags,
                             struct timespec *timeout) {
  if (!(flags & MSG_DONTWAIT))
    go_home_if_blocks(fd);
  return NUDGE_REAL(recvmmsg)(fd, messages, count, flags, timeout);
}

NUDGE_RUN_ENTRY int sendmmsg(int fd, struct mmsghdr *messages, unsigned count, int flags) {
  if (!(flags & MSG_DONTWAIT))
    go_home_if_blocks(fd);
  return NUDGE_REAL(sendmmsg)(fd, messages, count, flags);
}

NUDGE_RUN_ENTRY ssize_t sendfile(int to, int from, off_t *offset, size_t size) {
  go_home_if_blocks(to);
  return NUDGE_REAL(sendfile)(to, from, offset, size);
}

NUDGE_RUN_ENTRY ssize_t sendfile64(int to, int from, off64_t *offset, size_t size) __THROW
    __attribute__((alias("sendfile")));

NUDGE_RUN_ENTRY ssize_t splice(int from, off64_t *from_offset, int to, off64_t *to_offset,
                               size_t size, unsigned flags) {
  go_home_if_blocks(from);
  go_home_if_blocks(to);
  return NUDGE_REAL(splice)(from, from_offset, to, to_offset, size, flags);
}
