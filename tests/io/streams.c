// Streams of every kind: whole transfers, deadlines, and peers that go away.
//
// RUN: nudge-cc -O2 %s -o %t && %backends %t %t.fifo
// RUN: %clang %S/../source/Inputs/refuse.c -o %t.refuse && %t.refuse setup %t %t.fifo
// RUN: nudge-cc -O2 -static %s -o %t && %t %t.fifo
// RUN: %if cross %{ %cross-cc -O2 %s -o %t && %cross-run %t %t.fifo %}

#include "Inputs/io.h"
#include <signal.h>
#include <sys/stat.h>

enum { SIZE = 300000 };

static char *pattern;
static const char *fifo_path;

static void open_for_writing(void *fd) {
  *(int *)fd = nudge_open(fifo_path, O_WRONLY, 0);
}

/* Each open waits for the other. */
static struct pair fifo_pair(void) {
  struct pair pair;
  unlink(fifo_path);
  EXPECT(mkfifo(fifo_path, 0600) == 0);
  nudge_task *writer = spawn(open_for_writing, &pair.far);
  pair.near = nudge_open(fifo_path, O_RDONLY, 0);
  join(writer);
  EXPECT(pair.near >= 0 && pair.far >= 0 && unlink(fifo_path) == 0);
  return pair;
}

static struct pair small_tcp_pair(void) {
  struct pair pair = tcp_pair();
  EXPECT(setsockopt(pair.far, SOL_SOCKET, SO_SNDBUF, &(int){65536}, sizeof(int)) == 0);
  return pair;
}

static void times_out(struct pair pair) {
  char byte;
  EXPECT(nudge_read(pair.near, &byte, 1, 0) == -ETIMEDOUT);
  EXPECT(nudge_read(pair.near, &byte, 0, NEVER) == 0);
  uint64_t deadline = nudge_deadline(2 * MS);
  EXPECT(nudge_read(pair.near, &byte, 1, deadline) == -ETIMEDOUT && nudge_now() >= deadline);
  EXPECT(nudge_ready(pair.near, POLLIN, nudge_deadline(MS)) == -ETIMEDOUT);
  EXPECT(nudge_ready(pair.far, POLLOUT, 0) == POLLOUT);

  /* A write that runs out of time says how far it got. */
  size_t total = 0;
  ssize_t sent;
  while ((sent = nudge_write(pair.far, pattern, SIZE, nudge_deadline(2 * MS))) == SIZE)
    total++;
  EXPECT(sent > 0 || (total && sent == -ETIMEDOUT));
  EXPECT(nudge_ready(pair.near, POLLIN, NEVER) == POLLIN);
  while (total--)
    expect_bytes(pair.near, pattern, SIZE);
  expect_bytes(pair.near, pattern, sent > 0 ? sent : 0);
  EXPECT(nudge_read(pair.near, &byte, 1, 0) == -ETIMEDOUT);
}

static void carries_everything(struct pair pair) {
  struct job job = {pair.far, pattern, SIZE, 0};
  nudge_task *writer = spawn(write_all, &job);
  expect_bytes(pair.near, pattern, SIZE);
  join(writer);
  EXPECT(job.result == SIZE);
}

static void reader_sees_the_end(struct pair pair) {
  struct job job = {.fd = pair.near, .result = -1};
  nudge_task *reader = spawn(read_once, &job);
  nudge_sleep(MS);
  EXPECT(nudge_close(pair.far) == 0);
  join(reader);
  EXPECT(job.result == 0 && nudge_close(pair.near) == 0);
}

/* SIGPIPE has its default action, so it would end the test. */
static void writer_gets_an_error(struct pair pair) {
  EXPECT(nudge_close(pair.near) == 0);
  ssize_t result;
  while ((result = nudge_write(pair.far, pattern, SIZE, NEVER)) > 0 || result == -ECONNRESET)
    ;
  sigset_t blocked;
  EXPECT(result == -EPIPE && pthread_sigmask(SIG_BLOCK, NULL, &blocked) == 0);
  EXPECT(!sigismember(&blocked, SIGPIPE) && nudge_close(pair.far) == 0);
}

static struct pair make(int kind) {
  switch (kind) {
  case 0:
    return small_tcp_pair();
  case 1:
    return socket_pair(SOCK_NONBLOCK);
  case 2:
    return pipe_pair(0);
  case 3:
    return pipe_pair(O_NONBLOCK);
  default:
    return fifo_pair();
  }
}

static void reads_a_terminal(void) {
  int master = posix_openpt(O_RDWR | O_NOCTTY);
  if (master < 0) /* A container may have none. */
    return;
  EXPECT(unlockpt(master) == 0);
  struct job job = {.fd = nudge_open(ptsname(master), O_RDWR | O_NOCTTY, 0)};
  EXPECT(nudge_read(job.fd, &(char){0}, 1, nudge_deadline(MS)) == -ETIMEDOUT);
  nudge_task *reader = spawn(read_once, &job);
  nudge_sleep(MS);
  EXPECT(nudge_write(master, "x\n", 2, NEVER) == 2);
  join(reader);
  EXPECT(job.result == 1 && nudge_close(job.fd) == 0 && nudge_close(master) == 0);
}

static void test(void *arg) {
  (void)arg;
  reads_a_terminal();
  for (int kind = 0; kind < 5; kind++) {
    struct pair pair = make(kind);
    int flags = fcntl(pair.near, F_GETFL);
    errno = ERANGE;
    times_out(pair);
    carries_everything(pair);
    EXPECT(errno == ERANGE && fcntl(pair.near, F_GETFL) == flags);
    reader_sees_the_end(pair);
    writer_gets_an_error(make(kind));
  }
}

int main(int argc, char **argv) {
  EXPECT(argc == 2);
  fifo_path = argv[1];
  pattern = make_pattern(SIZE);
  signal(SIGPIPE, SIG_DFL);
  run_on_one_worker_and_three(test, NULL);

  /* A plain thread waits by itself. */
  for (int kind = 0; kind < 4; kind++) {
    struct pair pair = make(kind);
    times_out(pair);
    writer_gets_an_error(pair);
  }
}
