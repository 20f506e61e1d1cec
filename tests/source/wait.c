// Sleeping on the sources, and the interval between checks.
//
// RUN: nudge-cc -O2 %s -o %t && %backends %t
// RUN: %if cross %{ %cross-cc -O2 %s -o %t && %cross-run %t %}

#include "Inputs/sources.h"
#include <signal.h>

static bool stress;

static void *put_later(void *fd) {
  usleep(20000);
  put(*(int *)fd);
  return NULL;
}

static uint64_t monotonic_ns(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (uint64_t)time.tv_sec * 1000 * MS + (uint64_t)time.tv_nsec;
}

static void never_times_out_early(void) {
  for (uint64_t ns = 1; ns < 20 * MS; ns *= 7) {
    uint64_t begun = monotonic_ns();
    EXPECT(nudge_wait(ns) == -ETIMEDOUT && monotonic_ns() - begun >= ns);
  }
}

static void really_sleeps(void) {
  struct rusage before, after;
  getrusage(RUSAGE_THREAD, &before);
  EXPECT(nudge_wait(100 * MS) == -ETIMEDOUT);
  getrusage(RUSAGE_THREAD, &after);
  long sleeps = after.ru_nvcsw - before.ru_nvcsw;
  EXPECT(sleeps >= 1 && sleeps < 50);
}

static void post_own(void *port) {
  EXPECT(nudge_post(port, 0) == 0);
}

static void timers_go_on(void) {
  counter ticks = {0}, posts = {0};
  int id = nudge_every(MS, count, &ticks);
  while (ticks.calls < 5)
    EXPECT(nudge_wait(10 * MS) == -ETIMEDOUT);
  EXPECT(nudge_cancel(id) == 0);
  id = nudge_on_vector(0, 0, count, &posts);
  EXPECT(nudge_after(3 * MS, post_own, own_port()) > 0);
  EXPECT(nudge_wait(NUDGE_FOREVER) == 0 && posts.calls == 1 && nudge_cancel(id) == 0);
}

static void ignore(int number) {
  (void)number;
}

static void signal_ends_it(void) {
  signal(SIGALRM, ignore);
  ualarm(5000, 5000);
  EXPECT(nudge_wait(NUDGE_FOREVER) == -EINTR);
  EXPECT(nudge_wait(100000 * MS) == -EINTR);
  ualarm(0, 0);
}

int main(void) {
  const char *setting = getenv("NUDGE_STRESS");
  stress = setting && *setting == '1';
  never_times_out_early();

  struct pair pipe = pipe_pair(O_NONBLOCK);
  struct reader reader = {.fd = pipe.near};
  watch(&reader, POLLIN, note_and_drain);
  never_times_out_early();
  really_sleeps();
  pthread_t thread = start_thread(put_later, &pipe.far);
  EXPECT(nudge_wait(NUDGE_FOREVER) == 0 && reader.calls.calls == 1);
  pthread_join(thread, NULL);

  /* A handler that ran just before the call counts, once. */
  put(pipe.far);
  spin_until(&reader.calls, 2);
  EXPECT(nudge_wait(NUDGE_FOREVER) == 0 && nudge_wait(0) == -ETIMEDOUT);

  /* A wait does not depend on the interval. In stress mode, every probe is a check. */
  EXPECT(nudge_check_every(NUDGE_MAX_PERIOD_NS) == 0);
  put(pipe.far);
  EXPECT(stress || !interrupted(&reader.calls));
  EXPECT(nudge_wait(NUDGE_FOREVER) == 0 && reader.calls.calls == 3);
  EXPECT(nudge_check_every(PERIOD_NS) == 0);
  put(pipe.far);
  spin_until(&reader.calls, 4);
  settle();

  timers_go_on();
  signal_ends_it();
}
