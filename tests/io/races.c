// Closing, reusing and forking while tasks wait, and deadlines that race with data.
//
// RUN: nudge-cc -O2 %s -o %t && %backends %t
// RUN: %if cross %{ %cross-cc -O2 %s -o %t && %cross-run %t %}

#include "Inputs/io.h"

enum { WAITERS = 6, PAIRS = 8, BYTES = 400, SIZE = 4 << 20 };

static char *pattern;

static void close_ends_every_wait(void) {
  struct pair old = socket_pair(0);
  struct job jobs[WAITERS], writer = {old.near, pattern, SIZE, 0};
  nudge_task *tasks[WAITERS], *writing = spawn(write_all, &writer);
  for (int i = 0; i < WAITERS; i++) {
    jobs[i] = (struct job){.fd = old.near};
    tasks[i] = spawn(read_once, &jobs[i]);
  }
  EXPECT(nudge_ready(old.far, POLLIN, NEVER) == POLLIN);
  nudge_sleep(MS);
  EXPECT(nudge_close(old.near) == 0);

  /* The file is gone as the call returns. */
  EXPECT(nudge_ready(old.far, POLLRDHUP, 0) & POLLHUP);
  for (int i = 0; i < WAITERS; i++) {
    join(tasks[i]);
    EXPECT(jobs[i].result == -EBADF);
  }
  join(writing);
  EXPECT(writer.result > 0 && writer.result < SIZE && nudge_close(old.far) == 0);
}

static void *read_on_a_thread(void *job) {
  read_once(job);
  return NULL;
}

static void close_ends_the_wait_of_a_thread(void) {
  struct pair pair = pipe_pair(0);
  struct job job = {.fd = pair.near};
  pthread_t thread = start_thread(read_on_a_thread, &job);
  usleep(2000);
  EXPECT(nudge_close(pair.near) == 0 && pthread_join(thread, NULL) == 0 && job.result == -EBADF);
  close(pair.far);
}

/* With one worker and no preemption, the reader is sure to be woken and not yet running. */
static void woken_reader_misses_the_next_file(void *arg) {
  (void)arg;
  struct pair old = socket_pair(0);
  struct job job = {.fd = old.near};
  nudge_task *reader = spawn(read_once, &job);
  nudge_sleep(MS);
  put(old.far);
  EXPECT(nudge_close(old.near) == 0);
  struct pair new = socket_pair(0);
  put(new.far);
  join(reader);
  EXPECT(new.near == old.near && job.result == -EBADF);
  EXPECT(nudge_read(new.near, &(char){0}, 1, 0) == 1 && close(old.far) == 0);
  close_pair(new);
}

static void read_until_closed(void *arg) {
  struct job *job = arg;
  do
    read_once(job);
  while (job->result == 1);
}

/* The reader may be anywhere: between calls, entering one, or waiting. */
static void close_races_with_a_reader(void) {
  for (int round = 0; round < 300; round++) {
    struct pair pair = socket_pair(0);
    struct job job = {.fd = pair.near};
    nudge_task *reader = spawn(read_until_closed, &job);
    EXPECT(nudge_write(pair.far, pattern, round % 16, NEVER) == round % 16);
    work(round * 20);
    EXPECT(nudge_close(pair.near) == 0);
    join(reader);
    EXPECT(job.result == -EBADF && close(pair.far) == 0);
  }
}

static void use_after_close(void *arg) {
  struct job *job = arg;
  read_once(job);
  EXPECT(job->result == -EBADF && nudge_write(job->fd, "x", 1, NEVER) == -EBADF);
  EXPECT(nudge_read(job->fd, &(char){0}, 1, NEVER) == -EBADF && nudge_close(job->fd) == -EBADF);
}

/* The woken task may run before the closer has finished. */
static void closing_is_final(void) {
  struct pair pair = socket_pair(0);
  struct job job = {.fd = pair.near};
  nudge_task *user = spawn(use_after_close, &job);
  nudge_sleep(MS);
  EXPECT(nudge_close(pair.near) == 0);
  join(user);
  EXPECT(close(pair.far) == 0);
}

static void plain_close_after_a_timeout(void) {
  for (int round = 0; round < 50; round++) {
    struct pair pair = round % 2 ? pipe_pair(0) : socket_pair(0);
    EXPECT(nudge_read(pair.near, &(char){0}, 1, nudge_deadline(20000)) == -ETIMEDOUT);
    EXPECT(close(pair.near) == 0 && nudge_write(pair.far, "x", 1, 0) == -EPIPE);
    EXPECT(close(pair.far) == 0);
  }
}

static void trickle(void *arg) {
  struct pair *pair = arg;
  for (int i = 0; i < BYTES; i++) {
    EXPECT(nudge_write(pair->far, pattern + i, 1, NEVER) == 1);
    nudge_sleep((unsigned char)pattern[i + pair->far] * UINT64_C(200));
  }
}

static void read_impatiently(void *arg) {
  struct pair *pair = arg;
  char buffer[8];
  for (size_t done = 0, tries = 0; done < BYTES; tries++) {
    uint64_t deadline = nudge_deadline((unsigned char)pattern[tries % SIZE] * UINT64_C(200));
    ssize_t got = nudge_read(pair->near, buffer, sizeof buffer, deadline);
    EXPECT(got > 0 ? memcmp(buffer, pattern + done, got) == 0
                   : got == -ETIMEDOUT && nudge_now() >= deadline);
    done += got > 0 ? got : 0;
  }
}

static void timeouts_lose_no_data(void) {
  struct pair pairs[PAIRS];
  nudge_task *tasks[PAIRS][2];
  for (int i = 0; i < PAIRS; i++) {
    pairs[i] = socket_pair(0);
    tasks[i][0] = spawn(trickle, &pairs[i]);
    tasks[i][1] = spawn(read_impatiently, &pairs[i]);
  }
  for (int i = 0; i < PAIRS; i++) {
    join(tasks[i][0]);
    join(tasks[i][1]);
    close_pair(pairs[i]);
  }
}

/* The child has neither the waiting reader nor the parent's helpers. */
static void child_does_its_own_io(void) {
  struct pair pair = socket_pair(0);
  struct job job = {.fd = pair.near};
  nudge_task *reader = spawn(read_once, &job);
  EXPECT(nudge_close(nudge_open("/dev/null", O_RDONLY, 0)) == 0);
  pid_t child = fork();
  if (child == 0) {
    EXPECT(nudge_close(pair.near) == 0);
    EXPECT(nudge_read(pair.far, &(char){0}, 1, nudge_deadline(MS)) == -ETIMEDOUT);
    EXPECT(nudge_open("/dev/null", O_RDONLY, 0) >= 0 && nudge_write(pair.far, "x", 1, NEVER) == 1);
    _exit(0);
  }
  join(reader);
  reap(child);
  EXPECT(job.result == 1);
  close_pair(pair);
}

static void test(void *arg) {
  (void)arg;
  close_ends_every_wait();
  closing_is_final();
  close_races_with_a_reader();
  plain_close_after_a_timeout();
  timeouts_lose_no_data();
  child_does_its_own_io();
}

int main(void) {
  pattern = make_pattern(SIZE);
  run_on_one_worker_and_three(test, NULL);
  nudge_config alone = {.workers = 1, .no_preemption = true};
  EXPECT(nudge_run(&alone, woken_reader_misses_the_next_file, NULL) == 0);
  close_ends_the_wait_of_a_thread();
}
