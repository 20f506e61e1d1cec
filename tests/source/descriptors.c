// Handlers for descriptors, on a thread that computes.
//
// RUN: nudge-cc -O2 %s -o %t && %backends %t
// RUN: %if cross %{ %cross-cc -O2 %s -o %t && %cross-run %t %}

#include "Inputs/sources.h"

static void follows_the_level(void) {
  struct pair pipe = pipe_pair(O_NONBLOCK);
  struct reader reader = {.fd = pipe.near};
  int id = watch(&reader, POLLIN, note);
  EXPECT(!interrupted(&reader.calls));
  put(pipe.far);
  spin_until(&reader.calls, CALLS);
  EXPECT(reader.ready == POLLIN);
  drain(pipe.near);
  settle();
  EXPECT(!interrupted(&reader.calls));
  close(pipe.far);
  await(&reader.calls, 1);
  EXPECT(reader.ready == POLLHUP);
  EXPECT(nudge_cancel(id) == 0);
  EXPECT(nudge_cancel(id) == -ENOENT);
  EXPECT(!interrupted(&reader.calls));
  close(pipe.near);
}

static void is_held_back_and_coalesced(bool alone) {
  struct pair pair = socket_pair(SOCK_NONBLOCK);
  struct reader reader = {.fd = pair.near};
  int id = watch(&reader, POLLIN, note_and_drain);
  nudge_disable(alone ? id : 0);
  for (int i = 0; i < 3; i++) {
    put(pair.far);
    EXPECT(!interrupted(&reader.calls));
  }
  nudge_enable(alone ? id : 0);
  EXPECT(!alone || reader.calls.calls == 1);
  spin_until(&reader.calls, 1);
  settle();
  EXPECT(reader.calls.calls == 1);

  /* What the program reads itself meanwhile is no event. */
  nudge_disable(id);
  put(pair.far);
  settle();
  drain(pair.near);
  nudge_enable(id);
  settle();
  EXPECT(reader.calls.calls == 1 && nudge_cancel(id) == 0);
  close_pair(pair);
}

static void two_handlers_share_a_descriptor(void) {
  struct pair pair = socket_pair(SOCK_NONBLOCK);
  struct reader in = {.fd = pair.near}, out = {.fd = pair.near};
  fill(pair.near);
  int ids[] = {watch(&in, POLLIN, note_and_drain), watch(&out, POLLOUT, note)};
  put(pair.far);
  spin_until(&in.calls, 1);
  EXPECT(out.calls.calls == 0);
  drain(pair.far);
  spin_until(&out.calls, 1);
  EXPECT(out.ready == POLLOUT && in.calls.calls == 1);
  EXPECT(nudge_cancel(ids[1]) == 0);
  put(pair.far);
  spin_until(&in.calls, 2);
  EXPECT(nudge_cancel(ids[0]) == 0);
  close_pair(pair);
}

static void hears_only_what_it_asked_for(int events) {
  struct pair pair = socket_pair(SOCK_NONBLOCK);
  struct reader reader = {.fd = pair.near};
  fill(pair.near);
  int id = watch(&reader, events, note);
  settle();
  put(pair.far);
  settle();
  EXPECT(shutdown(pair.far, SHUT_WR) == 0);
  settle();
  EXPECT(reader.calls.calls == 0);
  drain(pair.far);
  if (events == POLLOUT) {
    spin_until(&reader.calls, 2);
    EXPECT(reader.ready == POLLOUT);
  }
  EXPECT(nudge_cancel(id) == 0);
  close_pair(pair);
}

/* The old file lives on under another number, and must not be heard. */
static void number_is_reused(void) {
  struct pair old = socket_pair(SOCK_NONBLOCK), new = socket_pair(SOCK_NONBLOCK);
  struct reader reader = {.fd = old.near};
  int id = watch(&reader, POLLIN, note_and_drain);
  settle();
  int copy = dup(old.near);
  EXPECT(nudge_cancel(id) == 0 && dup2(new.near, old.near) == old.near);
  id = watch(&reader, POLLIN, note_and_drain);
  put(old.far);
  settle();
  EXPECT(reader.calls.calls == 0);
  put(new.far);
  spin_until(&reader.calls, 1);

  /* After a cancel, nothing else keeps the file open. */
  settle();
  EXPECT(nudge_cancel(id) == 0 && close(old.near) == 0 && close(new.near) == 0);
  EXPECT(read(new.far, &(char){0}, 1) == 0);
  EXPECT(close(copy) == 0 && close(old.far) == 0 && close(new.far) == 0);
}

static void close_own(void *arg, int ready) {
  if (ready != POLLNVAL)
    close(((struct reader *)arg)->fd);
  note(arg, ready);
}

static void closed_under_its_handler(void) {
  struct pair pipe = pipe_pair(0);
  struct reader reader = {.fd = pipe.far};
  int id = watch(&reader, POLLOUT, close_own);
  spin_until(&reader.calls, 2);
  settle();
  EXPECT(reader.calls.calls == 2 && reader.ready == POLLNVAL && nudge_cancel(id) == 0);
  close(pipe.near);
}

static void file_is_always_ready(const char *path) {
  struct reader reader = {.fd = open(path, O_RDONLY)};
  int id = watch(&reader, POLLIN, note);
  spin_until(&reader.calls, CALLS);
  EXPECT(reader.ready == POLLIN && nudge_cancel(id) == 0 && close(reader.fd) == 0);
}

/* More are ready at once than a ring, or a batch of epoll, has room for. */
static void many_at_once(void) {
  enum { MANY = 5000 };
  static struct reader readers[MANY];
  static int ids[MANY];
  struct pair pipe = pipe_pair(O_NONBLOCK);
  nudge_disable(0);
  for (int i = 0; i < MANY; i++) {
    readers[i].fd = i < 400 ? dup(pipe.near) : readers[i % 400].fd;
    ids[i] = watch(&readers[i], POLLIN, note);
  }
  nudge_enable(0);
  put(pipe.far);
  for (bool all = false; !all;) {
    EXPECT(nudge_wait(NUDGE_FOREVER) == 0);
    nudge_disable(0);
    all = true;
    for (int i = 0; i < MANY; i++) {
      if (ids[i] && readers[i].calls.calls && nudge_cancel(ids[i]) == 0)
        ids[i] = 0;
      all &= !ids[i];
    }
    nudge_enable(0);
  }
}

static int again_id;

static void register_again(void *arg, int ready) {
  int old = again_id;
  again_id = watch(arg, POLLOUT, register_again);
  EXPECT(nudge_cancel(old) == 0);
  note(arg, ready);
}

static void handler_replaces_itself(void) {
  struct pair pipe = pipe_pair(0);
  struct reader reader = {.fd = pipe.far};
  nudge_disable(0);
  again_id = watch(&reader, POLLOUT, register_again);
  nudge_enable(0);
  spin_until(&reader.calls, CALLS);
  nudge_disable(0);
  EXPECT(nudge_cancel(again_id) == 0);
  nudge_enable(0);
  close_pair(pipe);
}

int main(int argc, char **argv) {
  EXPECT(argc == 1);
  follows_the_level();
  is_held_back_and_coalesced(true);
  is_held_back_and_coalesced(false);
  two_handlers_share_a_descriptor();
  hears_only_what_it_asked_for(POLLOUT);
  hears_only_what_it_asked_for(POLLPRI);
  number_is_reused();
  closed_under_its_handler();
  file_is_always_ready(argv[0]);
  handler_replaces_itself();
  many_at_once();
}
