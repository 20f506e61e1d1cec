/*
 * Files. A short read that the page cache can serve is done on the spot. The rest goes to the
 * worker's ring, or to a helper thread where there is no ring.
 */
#include "io/file.h"

#include "io/offload.h"
#include "io/signals.h"
#include "task/watch.h"

#include <fcntl.h>
#include <sys/uio.h>

enum {
  MOST_BYTES_ON_THE_SPOT = 64 << 10, /* Copying these takes about a quantum. */
  MOST_BYTES_A_STEP = 1 << 30,
};

struct slow_syscall {
  long number, a, b, c, d;
  long result;
  bool on_helper;
};

static void make_syscall(void *arg) {
  struct slow_syscall *call = arg;
  do
    call->result = nudge_arch_syscall(call->number, call->a, call->b, call->c, call->d, 0, 0);
  while (call->result == -EINTR);
  if (call->result == -EFBIG && call->on_helper)
    nudge_drop_signal(NUDGE_SIGNAL_BIT(SIGXFSZ));
}

long nudge_slow_syscall(long number, long a, long b, long c, long d) {
  struct slow_syscall call = {number, a, b, c, d, 0, nudge_may_park()};
  return nudge_offload_syscall(make_syscall, &call) == 0 ? call.result : -ENOMEM;
}

long nudge_try_transfer(long number, int fd, void *buffer, size_t size, int64_t offset) {
  struct iovec piece = {buffer, size};
  long result = nudge_arch_syscall(number, fd, (long)&piece, 1, offset, 0, RWF_NOWAIT);
  return result == -ENOSYS ? -EOPNOTSUPP : result;
}

/* A ring does not lock the file's position, so what uses that goes to a helper too. */
static long step(struct nudge_watch request) {
  bool at_position = request.offset == NUDGE_AT_POSITION;
  if (nudge_may_park() && !at_position) {
    long result =
        nudge_task_watch(&(struct nudge_task_watch){.watch = request}, NUDGE_FOREVER, NULL);
    /* These mean no ring, a file that is marked non-blocking, and no kernel thread to be had. */
    if (result != -EOPNOTSUPP && result != -EAGAIN && result != -ECANCELED && result != -EINTR)
      return result;
  }
  long number = SYS_fsync;
  if (request.kind == NUDGE_WATCH_READ)
    number = at_position ? SYS_read : SYS_pread64;
  else if (request.kind == NUDGE_WATCH_WRITE)
    number = at_position ? SYS_write : SYS_pwrite64;
  return nudge_slow_syscall(number, request.fd, (long)request.buffer, request.size, request.offset);
}

/* Direct I/O waits for the device even when told not to wait. */
static bool may_read_on_the_spot(int fd, size_t size) {
  return size <= MOST_BYTES_ON_THE_SPOT && !(nudge_fcntl(fd, F_GETFL, 0) & O_DIRECT);
}

static long transfer(int fd, enum nudge_watch_kind kind, char *buffer, size_t size,
                     int64_t offset) {
  bool on_the_spot = kind == NUDGE_WATCH_READ && may_read_on_the_spot(fd, size);
  size_t done = 0;
  do {
    struct nudge_watch request = {
        .kind = kind,
        .fd = fd,
        .buffer = buffer + done,
        .size = size - done < MOST_BYTES_A_STEP ? size - done : MOST_BYTES_A_STEP,
        .offset = offset == NUDGE_AT_POSITION ? offset : offset + (int64_t)done};
    long moved = -EAGAIN;
    if (on_the_spot)
      moved = nudge_try_transfer(SYS_preadv2, fd, request.buffer, request.size, request.offset);
    if (moved == -EAGAIN || moved == -EOPNOTSUPP)
      moved = step(request);
    if (moved <= 0)
      return nudge_partial(done, moved);
    done += moved;
  } while (done < size);
  return (long)done;
}

long nudge_file_read(int fd, void *buffer, size_t size, int64_t offset) {
  return transfer(fd, NUDGE_WATCH_READ, buffer, size, offset);
}

long nudge_file_write(int fd, const void *buffer, size_t size, int64_t offset) {
  return transfer(fd, NUDGE_WATCH_WRITE, (char *)buffer, size, offset);
}

/* A ring would ignore the offset on a pipe or a socket. An empty read finds that out. */
static ssize_t transfer_at(int fd, enum nudge_watch_kind kind, void *buffer, size_t size,
                           int64_t offset) {
  if (offset < 0)
    return -EINVAL;
  struct nudge_call call;
  nudge_call_enter(&call, fd, NUDGE_FOREVER);
  bool has_offsets = nudge_arch_syscall(SYS_preadv, call.fd, 0, 0, 0, 0, 0) != -ESPIPE;
  return nudge_call_leave(&call,
                          has_offsets ? transfer(call.fd, kind, buffer, size, offset) : -ESPIPE);
}

ssize_t nudge_pread(int fd, void *buffer, size_t size, int64_t offset) {
  return transfer_at(fd, NUDGE_WATCH_READ, buffer, size, offset);
}

ssize_t nudge_pwrite(int fd, const void *buffer, size_t size, int64_t offset) {
  return transfer_at(fd, NUDGE_WATCH_WRITE, (void *)buffer, size, offset);
}

int nudge_fsync(int fd) {
  struct nudge_call call;
  nudge_call_enter(&call, fd, NUDGE_FOREVER);
  return (int)nudge_call_leave(
      &call, step((struct nudge_watch){.kind = NUDGE_WATCH_FSYNC, .fd = call.fd}));
}

/* A ring would not wait for the other end of a FIFO. */
int nudge_open(const char *path, int flags, mode_t mode) {
  return (int)nudge_slow_syscall(SYS_openat, AT_FDCWD, (long)path, flags, mode);
}
