/* Usage: choose NUMBER. Says whether tasks are preempted under that mechanism, and then idles. */
#include "../../task/Inputs/tasks.h"

static uint64_t cpu_ns(void) {
  struct timespec time;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return ((uint64_t)time.tv_sec * 1000 * MS) + (uint64_t)time.tv_nsec;
}

/* A timer thread that went on spinning would never let a sleep be this cheap. */
static void first(void *arg) {
  (void)arg;
  for (int round = 0; round < 2; round++) {
    bool ran = false;
    nudge_task *other = spawn(set_flag, &ran);
    spin_until(&ran);
    join(other);
    uint64_t before;
    do {
      before = cpu_ns();
      nudge_sleep(50 * MS);
    } while (cpu_ns() - before > 2 * MS);
  }
}

static void ignore(void *arg, uint64_t clock) {
  (void)arg, (void)clock;
}

int main(int argc, char **argv) {
  nudge_config config = {.workers = 1, .no_takeover = true};
  config.mechanism = argc > 1 ? (nudge_mechanism)strtol(argv[1], NULL, 10) : 0;
  int error = nudge_run(&config, first, NULL);
  EXPECT(!error == !nudge_mechanism_obstacle(config.mechanism));
  puts(error ? strerror(-error) : "preempted");
  if (!error && config.mechanism == NUDGE_FLAGS) {
    counter ticks = {0};
    start(&ticks);
    await(&ticks, CALLS);
    EXPECT(nudge_every_work(1000, ignore, NULL) == -ENOTSUP);
  }
}
