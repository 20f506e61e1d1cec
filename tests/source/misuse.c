// Bad arguments and exhausted descriptors get an error, leave errno alone, and leak nothing.
//
// RUN: nudge-cc -O2 %s -o %t && %backends %t
// RUN: not --crash %t wait-in-handler 2>&1 | FileCheck %s -check-prefix=WAIT
// RUN: not --crash env NUDGE_BACKEND=kqueue %t 2>&1 | FileCheck %s -check-prefix=SETTING
// RUN: not --crash %t close-all 2>&1 | FileCheck %s -check-prefix=CLOSED
// RUN: not --crash env NUDGE_BACKEND=epoll %t close-all 2>&1 | FileCheck %s -check-prefix=CLOSED
//
// CLOSED: nudge: cannot wait on {{.*}} was its descriptor closed
// WAIT: nudge: nudge_wait() in a handler
// SETTING: nudge: NUDGE_BACKEND must be auto or epoll, not 'kqueue'

#include "Inputs/sources.h"

static void wait_here(void *arg) {
  (void)arg;
  nudge_wait(0);
}

/* Each step that needs a descriptor fails in its turn, on a thread that has none yet. */
static void *open_everything(void *room) {
  struct rlimit old = limit_descriptors(*(int *)room);
  nudge_port *port = NULL, *imported = NULL;
  int exported = -1;
  errno = ERANGE;
  int result = nudge_port_open(&port);
  if (result >= 0)
    result = exported = nudge_port_export();
  if (result >= 0)
    result = nudge_port_import(exported, &imported);
  EXPECT((result == 0 || result == -EMFILE) && errno == ERANGE);
  nudge_port_close(port);
  nudge_port_close(imported);
  if (exported >= 0)
    close(exported);
  setrlimit(RLIMIT_NOFILE, &old);
  return result == 0 ? room : NULL;
}

static void runs_out_of_descriptors(void) {
  int before = count_entries("/proc/self/fd");
  void *succeeded = NULL;
  int room = 0;
  for (; !succeeded; room++)
    pthread_join(start_thread(open_everything, &room), &succeeded);
  EXPECT(room > 4 && count_entries("/proc/self/fd") == before);
}

static void refuses_bad_arguments(void) {
  static uint32_t words[2];
  nudge_port *port = own_port(), *none = NULL;
  struct pair pipe = pipe_pair(0), sockets = socket_pair(0);
  errno = ERANGE;
  EXPECT(nudge_on_fd(-1, POLLIN, 0, note, NULL) == -EBADF);
  EXPECT(nudge_on_fd(1 << 30, POLLIN, 0, note, NULL) == -EBADF);
  EXPECT(nudge_on_fd(pipe.near, POLLIN, 0, NULL, NULL) == -EINVAL);
  EXPECT(nudge_on_fd(pipe.near, 0, 0, note, NULL) == -EINVAL);
  EXPECT(nudge_on_fd(pipe.near, -1, 0, note, NULL) == -EINVAL);
  EXPECT(nudge_on_ring(NULL, words, 0, count, NULL) == -EINVAL);
  EXPECT(nudge_on_ring(words, words, 0, NULL, NULL) == -EINVAL);
  EXPECT(nudge_on_ring(words, (uint32_t *)((char *)words + 1), 0, count, NULL) == -EINVAL);
  EXPECT(nudge_on_vector(NUDGE_VECTORS, 0, count, NULL) == -EINVAL);
  EXPECT(nudge_on_vector(0, 0, NULL, NULL) == -EINVAL);
  EXPECT(nudge_post(port, NUDGE_VECTORS) == -EINVAL && nudge_post(NULL, 0) == -EINVAL);
  EXPECT(nudge_check_every(0) == -EINVAL && nudge_check_every(UINT64_MAX) == -EINVAL);
  EXPECT(nudge_port_open(NULL) == -EINVAL);
  EXPECT(nudge_port_import(-1, &none) == -EBADF);
  EXPECT(nudge_port_import(pipe.near, &none) == -EINVAL);
  EXPECT(nudge_port_import(sockets.near, &none) == -EINVAL);
  put(sockets.far);
  EXPECT(nudge_port_import(sockets.near, &none) == -EINVAL && !none);
  nudge_disable(0);
  EXPECT(nudge_wait(NUDGE_FOREVER) == -EDEADLK);
  nudge_enable(0);
  EXPECT(errno == ERANGE);
}

int main(int argc, char **argv) {
  if (argc > 1 && strcmp(argv[1], "wait-in-handler") == 0) {
    nudge_after(0, wait_here, NULL);
    work(LONG_WORK);
  }
  if (argc > 1 && strcmp(argv[1], "close-all") == 0) {
    settle();
    closefrom(STDERR_FILENO + 1);
    nudge_wait(NUDGE_FOREVER);
  }
  runs_out_of_descriptors();
  refuses_bad_arguments();
}
