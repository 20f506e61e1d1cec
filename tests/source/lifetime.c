// Sources end with their thread, and the child of fork() gets its own.
//
// RUN: nudge-cc -O2 %s -o %t && %backends %t
// RUN: nudge-cc -O1 -fsanitize=address %s -o %t && %t
// RUN: %if cross %{ %cross-cc -O2 %s -o %t && %cross-run %t %}

#include "Inputs/sources.h"
#include <setjmp.h>
#include <signal.h>

static struct pair shared;

static void *leave_sources_behind(void *arg) {
  static struct reader reader;
  static uint32_t head;
  reader.fd = shared.near;
  nudge_disable(watch(&reader, POLLIN, note));
  watch(&reader, POLLIN, note);
  EXPECT(nudge_on_ring(&head, NULL, 0, count, NULL) > 0 && nudge_on_vector(0, 0, count, NULL) > 0);
  nudge_port_close(own_port());
  settle();
  return arg;
}

static void threads_leave_nothing_open(void) {
  int before = count_entries("/proc/self/fd");
  shared = socket_pair(0);
  for (int i = 0; i < 20; i++)
    pthread_join(start_thread(leave_sources_behind, NULL), NULL);
  EXPECT(close(shared.near) == 0 && read(shared.far, &(char){0}, 1) == 0 && close(shared.far) == 0);
  EXPECT(count_entries("/proc/self/fd") == before);
}

static volatile pid_t child;

static void fork_here(void *arg) {
  (void)arg;
  child = fork();
}

static void both_sides_go_on(bool in_handler) {
  struct pair pipe = pipe_pair(O_NONBLOCK);
  struct reader reader = {.fd = pipe.near};
  counter posts = {0};
  nudge_port *parent = own_port();
  int ids[] = {watch(&reader, POLLIN, note), nudge_on_vector(1, 0, count, &posts),
               nudge_on_vector(2, 1, fork_here, NULL)};
  settle();
  child = -1;
  if (in_handler)
    nudge_post(parent, 2);
  else
    fork_here(NULL);
  while (child < 0)
    ;
  if (child == 0) {
    EXPECT(nudge_post(parent, 1) == 0);
    settle();
    EXPECT(posts.calls == 0 && nudge_post(own_port(), 1) == 0);
    while (!posts.calls || !reader.calls.calls)
      nudge_wait(NUDGE_FOREVER);
    EXPECT(nudge_cancel(ids[0]) == 0);
    _exit(0);
  }
  while (!posts.calls)
    nudge_wait(NUDGE_FOREVER);
  put(pipe.far);
  reap(child);
  await(&reader.calls, 2);
  EXPECT(posts.calls == 1);
  for (int i = 0; i < 3; i++)
    EXPECT(nudge_cancel(ids[i]) == 0);
  nudge_port_close(parent);
  close_pair(pipe);
}

/* Neither an event nor the end of the last source may interrupt the program's own calls. */
static void *put_soon(void *fd) {
  usleep(5000);
  put(*(int *)fd);
  return NULL;
}

static void causes_no_eintr(void) {
  struct pair pair = socket_pair(SOCK_NONBLOCK), quiet = socket_pair(0);
  struct timeval timeout = {.tv_usec = 40000};
  setsockopt(quiet.near, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
  struct reader reader = {.fd = pair.near};
  int id = watch(&reader, POLLIN, note_and_drain);
  settle();
  pthread_t thread = start_thread(put_soon, &pair.far);
  EXPECT(read(quiet.near, &(char){0}, 1) == -1 && errno == EAGAIN);
  spin_until(&reader.calls, 1);
  EXPECT(pthread_join(thread, NULL) == 0 && nudge_cancel(id) == 0);
  EXPECT(read(quiet.near, &(char){0}, 1) == -1 && errno == EAGAIN);
}

static sigjmp_buf landing;

static void jump(int number) {
  siglongjmp(landing, number); // NOLINT(bugprone-signal-handler): the jump is under test.
}

static void drain_and_raise(void *arg, int ready) {
  note_and_drain(arg, ready);
  raise(SIGUSR1);
}

static void signal_jumps_out_of_a_handler(void) {
  static struct reader reader;
  struct pair pipe = pipe_pair(O_NONBLOCK);
  reader.fd = pipe.near;
  int id = watch(&reader, POLLIN, drain_and_raise);
  signal(SIGUSR1, jump);
  sigsetjmp(landing, true);
  if (reader.calls.calls < 3) {
    put(pipe.far);
    spin_until(&reader.calls, 4);
  }
  nudge_disable(id);
  put(pipe.far);
  settle();
  EXPECT(reader.calls.calls == 3 && nudge_cancel(id) == 0);
}

int main(void) {
  threads_leave_nothing_open();
  both_sides_go_on(false);
  both_sides_go_on(true);
  causes_no_eintr();
  signal_jumps_out_of_a_handler();
}
