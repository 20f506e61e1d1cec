// Far more spawns than any queue holds, and 100,000 live tasks: progress, or an error for a limit.
//
// RUN: nudge-cc -O2 %s -o %t && %schedules %t burst
// RUN: env WORKERS=2 %t live
// RUN: env WORKERS=$(($(nproc) + 2)) NUDGE_STRESS=1 %t live
// RUN: %schedules %t cramped

#include "../posix/Inputs/tasks.h"
#include <errno.h>
#include <string.h>
#include <sys/resource.h>

enum { BURST = 20000, LIVE = 100000 };

static int begun;
static int ended;
static nudge_semaphore gate;

static void end(void *unused) {
  (void)unused;
  __atomic_fetch_add(&ended, 1, __ATOMIC_RELAXED);
}

static void burst(void *unused) {
  nudge_disable(0);
  for (int i = 0; i < BURST; i++)
    EXPECT(nudge_detach(spawn(end, unused)) == 0);
  nudge_enable(0);
  await_flag(&ended, BURST);
}

static void wait_at_gate(void *unused) {
  __atomic_fetch_add(&begun, 1, __ATOMIC_RELAXED);
  nudge_semaphore_wait(&gate);
  end(unused);
}

/* Returns how many tasks were spawned. Every one of them ends. */
static int fill(void) {
  int spawned = 0;
  for (nudge_task *task; spawned < LIVE && (task = nudge_spawn(wait_at_gate, NULL)); spawned++)
    nudge_detach(task);
  /* A kernel before 6.13 runs out of mappings for the guards, and a container may limit threads. */
  EXPECT(spawned == LIVE || errno == ENOMEM || errno == EAGAIN);
  if (spawned == LIVE)
    await_flag(&begun, LIVE);
  EXPECT(nudge_semaphore_post(&gate, (uint32_t)spawned) == 0);
  await_flag(&ended, spawned);
  return spawned;
}

static void live(void *unused) {
  (void)unused;
  EXPECT(fill() > LIVE / 10);
}

static void cramped(void *unused) {
  const struct rlimit limit = {1L << 30, 1L << 30};
  EXPECT(setrlimit(RLIMIT_AS, &limit) == 0);
  EXPECT(fill() < LIVE);
  join(spawn(end, unused));
}

int main(int argc, char **argv) {
  EXPECT(argc == 2);
  run(strcmp(argv[1], "burst") == 0 ? burst : strcmp(argv[1], "live") == 0 ? live : cramped, NULL);
}
