// The profiler's stops land in system calls, and the program cannot tell: no signal, no EINTR and
// no short count.
//
// REQUIRES: x86_64
// RUN: nudge-cc -O2 -g %s -o %t
// RUN: nudge profile -- %t 2>&1 | FileCheck %s
// RUN: %S/Inputs/one-core.sh nudge profile -- %t 2>&1 | FileCheck %s
//
// CHECK: Causes of gaps on the core
// CHECK: in fill_buffers, calling {{read|getrandom}}
#include "Inputs/work.h"

#include <assert.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SIZE = 4 << 20, CUT = SIZE / 3 };

static char pattern[SIZE];
static char buffer[SIZE];

#define FOR_A_WHILE for (const double end = cpu_seconds() + 0.15; cpu_seconds() < end;)

static void fail(int number) {
  _exit(number);
}

static void wait_briefly(void) {
  const int poller = epoll_create1(0);
  const struct timespec brief = {0, 1000};
  FOR_A_WHILE {
    struct epoll_event event;
    const int ready = epoll_pwait2(poller, &event, 1, &brief, NULL);
    assert(ready == 0);
  }
}

static void fill_buffers(void) {
  const int zero = open("/dev/zero", O_RDONLY);
  FOR_A_WHILE {
    ssize_t count = getrandom(buffer, SIZE / 16, 0);
    assert(count == SIZE / 16);
    buffer[SIZE - 1] = 1;
    count = read(zero, buffer, SIZE);
    assert(count == SIZE && buffer[SIZE - 1] == 0);
  }
}

static void receive(int from) {
  for (ssize_t count = 0; (count = recv(from, buffer, SIZE, MSG_WAITALL)) != 0;)
    assert(count == SIZE && memcmp(buffer, pattern, SIZE) == 0);
  _exit(0);
}

static void transfer(void) {
  int ends[2];
  socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
  if (fork() == 0) {
    close(ends[0]);
    receive(ends[1]);
  }
  struct iovec pieces[] = {{pattern, CUT}, {pattern, 0}, {pattern + CUT, SIZE - CUT}};
  const struct msghdr message = {.msg_iov = pieces, .msg_iovlen = 3};
  FOR_A_WHILE {
    ssize_t count = write(ends[0], pattern, SIZE);
    count += writev(ends[0], pieces, 3);
    count += send(ends[0], pattern, SIZE, 0);
    count += sendmsg(ends[0], &message, 0);
    assert(count == 4L * SIZE);
  }
  close(ends[0]);
  int status = -1;
  wait(&status);
  assert(status == 0);
}

int main(void) {
  for (int number = 1; number < NSIG; number++)
    if (number != SIGCHLD && number != SIGABRT)
      signal(number, fail);
  for (int i = 0; i < SIZE; i++)
    pattern[i] = (char)(i % 251);
  wait_briefly();
  fill_buffers();
  transfer();
}
