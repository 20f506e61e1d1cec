// A task blocks in a call that nudge cannot see. Other tasks, timers and I/O go on.
//
// RUN: nudge-cc -O2 %s -o %t && %schedules %t
// RUN: env NUDGE_BACKEND=epoll %schedules %t

#include "../posix/Inputs/tasks.h"
#include <nudge/io.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/socket.h>

enum { STUCK = 40, CHURNERS = 8, ROUNDS = 40 };

static void read_unseen(void *fd) {
  FILE *stream = fdopen((int)(intptr_t)fd, "r");
  EXPECT(stream && fgetc(stream) == 'x');
  EXPECT(fclose(stream) == 0);
}

static void read_and_close(void *fd) {
  EXPECT(nudge_read((int)(intptr_t)fd, &(char){0}, 1, NUDGE_FOREVER) == 1);
  EXPECT(close((int)(intptr_t)fd) == 0);
}

static void *as_arg(int fd) {
  return (void *)(intptr_t)fd;
}

static void nap(void *unused) {
  (void)unused;
  uint64_t due = nudge_deadline(20 * MILLISECOND);
  nudge_sleep_until(due);
  EXPECT(nudge_now() >= due);
}

/* The timer and the watch are the stuck worker's, and its ring must let go of the socket. */
static void timers_and_watches_move(void) {
  int ends[2];
  int pair[2];
  EXPECT(pipe(ends) == 0 && socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
  nudge_task *reader = spawn(read_and_close, as_arg(pair[0]));
  nudge_task *sleeper = spawn(nap, NULL);
  nudge_sleep(MILLISECOND);
  nudge_task *stuck = spawn(read_unseen, as_arg(ends[0]));
  join(sleeper);
  EXPECT(write(pair[1], "x", 1) == 1);
  join(reader);
  EXPECT(nudge_read(pair[1], &(char){0}, 1, NUDGE_FOREVER) == 0);
  EXPECT(write(ends[1], "x", 1) == 1);
  join(stuck);
  EXPECT(close(ends[1]) == 0 && close(pair[1]) == 0);
}

static void many_block_at_once(void) {
  int ends[STUCK][2];
  nudge_task *tasks[STUCK];
  for (int i = 0; i < STUCK; i++) {
    EXPECT(pipe(ends[i]) == 0);
    tasks[i] = spawn(read_unseen, as_arg(ends[i][0]));
  }
  nudge_sleep(MILLISECOND);
  for (int i = STUCK - 1; i >= 0; i--) {
    EXPECT(write(ends[i][1], "x", 1) == 1);
    join(tasks[i]);
    EXPECT(close(ends[i][1]) == 0);
  }
}

/* This call would fail with EINTR if the worker's ring were closed. */
static void no_call_is_interrupted(void) {
  int ends[2];
  int epoll = epoll_create1(0);
  EXPECT(pipe(ends) == 0 && epoll >= 0);
  nudge_task *reader = spawn(read_and_close, as_arg(ends[0]));
  nudge_sleep(MILLISECOND);
  EXPECT(epoll_wait(epoll, &(struct epoll_event){0}, 1, 100) == 0);
  EXPECT(write(ends[1], "x", 1) == 1);
  join(reader);
  EXPECT(close(ends[1]) == 0 && close(epoll) == 0);
}

NUDGE_NO_PROBES static void spin_unseen(void *flag) {
  while (!*(atomic_bool *)flag)
    ;
}

static void spinning_without_probes(void) {
  atomic_bool flag = false;
  nudge_task *spinner = spawn(spin_unseen, &flag);
  nudge_sleep(MILLISECOND);
  flag = true;
  join(spinner);
}

static atomic_int on_seat[NUDGE_MAX_WORKERS];
static atomic_int rounds;

/* A task that has lost its worker's seat must not share it with the new holder's. */
static void churn(void *unused) {
  (void)unused;
  for (int i = 0; i < ROUNDS; i++) {
    usleep(i % 8 * 100);
    nudge_disable(0);
    int seat = nudge_worker_index();
    EXPECT(seat < (int)workers() && on_seat[seat]++ == 0);
    usleep(i % 3 * 50);
    on_seat[seat]--;
    nudge_enable(0);
    if (i % 2)
      nudge_sleep((uint64_t)i * MICROSECOND);
    rounds++;
  }
}

static void first(void *unused) {
  (void)unused;
  for (int i = 0; i < 2; i++)
    timers_and_watches_move();
  many_block_at_once();
  crowd(CHURNERS, 0, churn, NULL);
  EXPECT(rounds == CHURNERS * ROUNDS);
  no_call_is_interrupted();
  spinning_without_probes();
}

static void block_last(void *unused) {
  (void)unused;
  usleep(20000);
}

int main(void) {
  nudge_config config = {.workers = workers()};
  EXPECT(nudge_run(&config, first, NULL) == 0);
  nudge_counters counters = nudge_read_counters();
  EXPECT(counters.spawns == counters.finishes && counters.takeovers > 0);
  /* The run ends with a task whose worker has no seat. */
  EXPECT(nudge_run(&config, block_last, NULL) == 0);
}
