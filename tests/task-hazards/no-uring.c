// Where io_uring is refused and there is no root, tasks work on epoll and nudge doctor says so.
//
// RUN: %clang %S/../source/Inputs/refuse.c -o %t.refuse
// RUN: nudge-cc -O2 %s -o %t && %schedules %t.refuse setup %t
// RUN: %t.refuse setup nudge doctor > %t.out || true
// RUN: FileCheck %s < %t.out
//
// CHECK: io_uring{{.*}}epoll

#include "../posix/Inputs/tasks.h"
#include <errno.h>
#include <nudge/io.h>

enum { ROUNDS = 50, NOBODY = 65534 };

static int ends[2];
static int stop;

static void echo(void *unused) {
  (void)unused;
  for (char byte; nudge_read(ends[1], &byte, 1, NUDGE_FOREVER) == 1;)
    EXPECT(nudge_write(ends[1], &byte, 1, NUDGE_FOREVER) == 1);
}

static void only_compute(void *unused) {
  (void)unused;
  spin_until(&stop);
}

static void first(void *unused) {
  nudge_task *tasks[] = {spawn(echo, unused), spawn(only_compute, unused)};
  char byte;
  for (char sent = 0; sent != ROUNDS; sent++) {
    EXPECT(nudge_write(ends[0], &sent, 1, NUDGE_FOREVER) == 1);
    EXPECT(nudge_read(ends[0], &byte, 1, NUDGE_FOREVER) == 1 && byte == sent);
  }
  EXPECT(nudge_read(ends[0], &byte, 1, nudge_deadline(MILLISECOND)) == -ETIMEDOUT);
  close(ends[0]);
  set_flag(&stop, 1);
  join(tasks[0]);
  join(tasks[1]);
}

int main(void) {
  /* In a user namespace that maps only root there is no other user, and no privilege either. */
  EXPECT(getuid() != 0 || setuid(NOBODY) == 0 || errno == EINVAL);
  EXPECT(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
  run(first, NULL);
}
