// The choice of back end, and what nudge doctor says of it. A check on io_uring makes no system call.
//
// RUN: nudge-cc -O2 %s -o %t && %clang %S/Inputs/refuse.c -o %t.refuse
// RUN: nudge doctor | grep -F "served by $(%t)"
// RUN: env NUDGE_BACKEND=epoll %t | grep -x epoll
// RUN: env NUDGE_BACKEND=epoll nudge doctor | grep 'served by epoll.*NUDGE_BACKEND'
// RUN: %t.refuse setup %t | grep -x epoll
// RUN: %t.refuse enter %t | grep -x epoll
// RUN: %t.refuse setup nudge doctor | grep 'served by epoll.*refused'
//
// A static program needs no flag, has no tasks in it, and leaves the names of liburing free.
// RUN: nudge-cc -O2 -static %s -o %t.static && test "$(%t.static)" = "$(%t)"
// RUN: llvm-nm --extern-only %t.static | not grep -E ' (io_uring|nudge_spawn)'
// RUN: %if cross %{ %cross-cc -O2 -static %s -o %t && %cross-run %t | grep -x epoll %}

#include "Inputs/sources.h"
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

/* From here on, any system call but exit_group kills the process. */
static void forbid_system_calls(void) {
  struct sock_filter filter[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
  };
  struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
  EXPECT(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  EXPECT(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
}

int main(void) {
  struct pair pipe = pipe_pair(O_NONBLOCK);
  struct reader reader = {.fd = pipe.near};
  counter posts = {0};
  nudge_port *port = own_port();
  watch(&reader, POLLIN, note_and_drain);
  EXPECT(nudge_on_vector(0, 0, count, &posts) > 0);
  put(pipe.far);
  spin_until(&reader.calls, 1);
  settle();

  const char *backend = nudge_backend();
  dprintf(STDOUT_FILENO, "%s\n", backend);
  if (strcmp(backend, "io_uring") == 0)
    forbid_system_calls();
  for (unsigned i = 1; i <= CALLS; i++) {
    EXPECT(nudge_post(port, 0) == 0);
    spin_until(&posts, i);
  }
  _exit(0);
}
