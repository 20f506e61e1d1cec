// Who runs next, who is preempted, and that nobody starves.
//
// RUN: nudge-cc -O2 %s -o %t && %t && env NUDGE_STRESS=1 %t
// RUN: %if cross %{ %cross-cc -O2 %s -o %t && %cross-run %t %}

#include "Inputs/tasks.h"

static bool stop;

/* More than the ring of a queue holds, so that the order crosses into its list. */
enum { IN_LINE = 600, LAPS = 3 };

static uintptr_t turns;

static void take_turns(void *number) {
  for (int lap = 0; lap < LAPS; lap++) {
    EXPECT(turns++ % IN_LINE == (uintptr_t)number);
    nudge_yield();
  }
}

static void first_in_first_out(void *arg) {
  (void)arg;
  run_all(take_turns, IN_LINE);
  EXPECT(turns == IN_LINE * LAPS && nudge_read_counters().preemptions == 0);
}

/* Each spins until its turn, so nothing moves without preemption. */
enum { SPINNERS = 5 };

static volatile uintptr_t baton;

static void pass_baton(void *number) {
  for (uintptr_t turn = (uintptr_t)number; turn < 4 * SPINNERS; turn += SPINNERS) {
    while (baton != turn)
      ;
    baton = turn + 1;
  }
}

static void relay(void *arg) {
  (void)arg;
  baton = 0;
  run_all(pass_baton, SPINNERS);
}

static void spin_for_ticks(uint64_t ticks) {
  for (uint64_t from = nudge_read_counters().ticks; nudge_read_counters().ticks - from < ticks;)
    work(10);
}

static void alone(void *arg) {
  (void)arg;
  spin_for_ticks(CALLS);
}

static void keep_the_worker(void *arg) {
  (void)arg;
  bool ran = false;
  nudge_task *other = spawn(set_flag, &ran);
  work(LONG_WORK);
  EXPECT(!is_set(&ran));
  join(other);
}

static void disable_and_enable(void *arg) {
  (void)arg;
  bool ran = false;
  nudge_disable(0);
  nudge_task *other = spawn(set_flag, &ran);
  work(LONG_WORK);
  EXPECT(!is_set(&ran));
  nudge_enable(0);
  spin_until(&ran);
  join(other);

  /* The mask stays with this task, so the spinner is preempted. */
  stop = false;
  nudge_disable(0);
  other = spawn(spin_until, &stop);
  nudge_yield();
  nudge_enable(0);
  set_flag(&stop);
  join(other);
}

enum { HOGS = 20 };

static volatile uintptr_t last_hog;
static volatile unsigned hog_turns;

static void hog(void *number) {
  while (!is_set(&stop)) {
    nudge_disable(0);
    hog_turns += last_hog != (uintptr_t)number;
    last_hog = (uintptr_t)number;
    nudge_enable(0);
  }
}

static void count_hog_turns(void *turns_then) {
  *(unsigned *)turns_then = hog_turns;
}

static unsigned most_overtaken;

/* Notes how many preempted tasks get a turn between a spawn and the new task's start. */
static void spawn_among_hogs(void *arg) {
  (void)arg;
  stop = false;
  hog_turns = most_overtaken = 0;
  for (uintptr_t i = 1; i <= HOGS; i++)
    detach(hog, (void *)i);
  while (hog_turns < 10 * HOGS)
    nudge_yield();
  nudge_disable(0);
  for (int i = 0; i < 10; i++) {
    unsigned before = hog_turns;
    unsigned after;
    join(spawn(count_hog_turns, &after));
    if (after - before > most_overtaken)
      most_overtaken = after - before;
  }
  nudge_enable(0);
  set_flag(&stop);
}

static void yield_until_stop(void *arg) {
  (void)arg;
  while (!is_set(&stop))
    nudge_yield();
}

static void respawn_until_stop(void *arg) {
  if (!is_set(&stop))
    detach(respawn_until_stop, arg);
}

static nudge_semaphore balls[2];

static void play_until_stop(void *side) {
  do {
    nudge_semaphore_post(&balls[!side], 1);
    nudge_semaphore_wait(&balls[!!side]);
  } while (!is_set(&stop));
  nudge_semaphore_post(&balls[!side], 1);
}

/* The queue of fresh tasks is never empty, yet a timer fires and a long task ends. */
static void outlast_overload(void *arg) {
  (void)arg;
  static const task_function loads[] = {yield_until_stop, respawn_until_stop, play_until_stop};
  for (size_t i = 0; i < COUNT(loads); i++) {
    stop = false;
    nudge_task *first = spawn(loads[i], NULL);
    nudge_task *second = spawn(loads[i], &stop);
    nudge_sleep(200 * US);
    for (uint64_t from = nudge_read_counters().preemptions;
         nudge_read_counters().preemptions - from < 20;)
      work(10);
    set_flag(&stop);
    join(first);
    join(second);
    nudge_sleep(MS);
  }
}

/* The worker is stuck outside probed code, so another must wake and take what it queued. */
NUDGE_NO_PROBES static void be_stolen_from(void *arg) {
  (void)arg;
  for (int round = 0; round < 10; round++) {
    static bool ran[IN_LINE];
    int count = round % 5 ? 1 : IN_LINE;
    nudge_disable(0);
    for (int i = 0; i < count; i++) {
      ran[i] = false;
      detach(set_flag, &ran[i]);
    }
    for (int i = 0; i < count; i++)
      while (!is_set(&ran[i]))
        usleep(100);
    nudge_enable(0);
  }
}

int main(void) {
  run_in_order(first_in_first_out);
  run_in_order(keep_the_worker);
  run_with((nudge_config){.workers = 1}, disable_and_enable);

  for (unsigned flags = 0; flags < 4; flags++) {
    run_with((nudge_config){.workers = 1, .no_two_queues = flags & 1, .no_skipping = flags & 2},
             relay);
    nudge_counters counters = nudge_read_counters();
    EXPECT(counters.preemptions >= SPINNERS && counters.switches > counters.preemptions);
    EXPECT(counters.queue_delay_ns >= counters.longest_queue_delay_ns);
    EXPECT(counters.longest_queue_delay_ns > 0 && counters.steals == 0);
  }
  run_everywhere(relay);

  run_with((nudge_config){.workers = 1}, alone);
  EXPECT(nudge_read_counters().preemptions == 0);
  /* A worker whose timer thread gets no core may lose its seat, and is not preempted then. */
  run_with((nudge_config){.workers = 1, .no_skipping = true, .no_takeover = true}, alone);
  EXPECT(nudge_read_counters().preemptions >= CALLS);

  run_with((nudge_config){.workers = 1}, spawn_among_hogs);
  EXPECT(most_overtaken < HOGS / 2);
  run_with((nudge_config){.workers = 1, .no_two_queues = true}, spawn_among_hogs);
  EXPECT(most_overtaken > HOGS / 2);

  run_with((nudge_config){.workers = 1}, outlast_overload);

  run_with((nudge_config){.workers = 2}, be_stolen_from);
  EXPECT(nudge_read_counters().steals >= 2 * IN_LINE);
}
