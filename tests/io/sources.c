// A task has sources of its own, which follow it from worker to worker.
//
// RUN: nudge-cc -O2 %s -o %t && %backends %t
// RUN: not --crash %t block 2>&1 | grep "nudge: a handler waited for descriptor"
// RUN: %if cross %{ %cross-cc -O2 %s -o %t && %cross-run %t %}

#include "Inputs/io.h"

enum { TASKS = 6, ROUNDS = 40 };

struct listener {
  struct pair pair;
  nudge_port *port;
  counter bytes, posts;
  nudge_task *self;
};

/* A handler may make a call that does not wait. */
static void take_byte(void *arg, int ready) {
  struct listener *listener = arg;
  EXPECT(ready == POLLIN && nudge_current() == listener->self);
  EXPECT(nudge_read(listener->pair.near, &(char){0}, 1, 0) == 1);
  count(&listener->bytes);
}

static void listen_and_answer(void *arg) {
  struct listener *listener = arg;
  listener->self = nudge_current();
  listener->port = own_port();
  EXPECT(nudge_on_fd(listener->pair.near, POLLIN, 0, take_byte, listener) > 0);
  EXPECT(nudge_on_vector(5, 0, count, &listener->posts) > 0);
  EXPECT(nudge_wait(MS) == -ETIMEDOUT);
  for (unsigned round = 0; round < ROUNDS; round++) {
    put(listener->pair.near);
    while (listener->bytes.calls + listener->posts.calls == round)
      EXPECT(round % 4 < 2 || nudge_wait(NEVER) == 0);
  }
}

static void converse(void *arg) {
  struct listener listener = {.pair = socket_pair(0)};
  nudge_task *task = spawn(listen_and_answer, &listener);
  for (unsigned round = 0; round < ROUNDS; round++) {
    EXPECT(nudge_read(listener.pair.far, &(char){0}, 1, NEVER) == 1);
    if (round % 2)
      nudge_post(listener.port, 5);
    else
      put(listener.pair.far);
  }
  join(task);
  EXPECT(listener.bytes.calls == ROUNDS / 2 && listener.posts.calls == ROUNDS / 2 && !arg);
  nudge_port_close(listener.port);
  close_pair(listener.pair);
}

static void test(void *arg) {
  nudge_task *tasks[TASKS];
  for (int i = 0; i < TASKS; i++)
    tasks[i] = spawn(converse, arg);
  for (int i = 0; i < TASKS; i++)
    join(tasks[i]);
}

static void block(void *arg) {
  EXPECT(nudge_after(0, read_once, &(struct job){.fd = pipe_pair(0).near}) > 0);
  while (!arg)
    ;
}

int main(int argc, char **argv) {
  if (argc > 1 && strcmp(argv[1], "block") == 0)
    nudge_run(NULL, block, NULL);
  int before = count_entries("/proc/self/fd");
  run_on_one_worker_and_three(test, NULL);
  EXPECT(count_entries("/proc/self/fd") == before);
}
