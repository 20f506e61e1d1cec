// What a task has to itself, and what the next task on its block does not inherit.
//
// RUN: nudge-cc -O2 -D_GNU_SOURCE %s -o %t -lm && %t && env NUDGE_STRESS=1 %t
// RUN: nudge-cc -O2 -D_GNU_SOURCE -static %s -o %t -lm && %t
// RUN: %if cross %{ %cross-cc -O2 -D_GNU_SOURCE %s -o %t -lm && %cross-run %t %}
// TIDY: -D_GNU_SOURCE

#include "Inputs/tasks.h"
#include <fenv.h>
#include <pthread.h>
#include <sched.h>

enum { TASKS = 8, TLS_BYTES = 300 << 10 };

#ifdef UNCOUNTED
static const bool has_logical_clock = false;
#else
static const bool has_logical_clock = true;
#endif

/* Larger than the default stack, which it must not be taken out of. */
static _Thread_local volatile unsigned char large[TLS_BYTES];
static pthread_t threads[TASKS];
static clockid_t clocks[TASKS];
static nudge_semaphore arrived;
static nudge_semaphore leave;

static void keep_state(void *arg) {
  static const int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
  int number = (int)(uintptr_t)arg;
  EXPECT(fegetround() == FE_TONEAREST && !fetestexcept(FE_DIVBYZERO));
  EXPECT(fesetround(modes[number % 4]) == 0);
  volatile double divisor = number % 2;
  volatile double third = 1 / (divisor + 3);
  volatile double quotient = 1 / divisor;
  (void)quotient;
  pthread_t self = pthread_self();
  large[0] = large[TLS_BYTES - 1] = (unsigned char)number;
  for (int i = 0; i < 100; i++) {
    errno = number;
    if (i % 10 == 0)
      nudge_sleep(US);
    else
      nudge_yield();
    work(200);
    EXPECT(errno == number && large[0] == number && large[TLS_BYTES - 1] == number);
    EXPECT(fegetround() == modes[number % 4] && third == 1 / (divisor + 3));
    EXPECT(fetestexcept(FE_DIVBYZERO) == (number % 2 ? 0 : FE_DIVBYZERO));
  }
  threads[number] = self;
  nudge_semaphore_post(&arrived, 1);
  nudge_semaphore_wait(&leave);
}

static void keep_states(void *arg) {
  (void)arg;
  for (uintptr_t i = 0; i < TASKS; i++)
    detach(keep_state, (void *)i);
  for (int i = 0; i < TASKS; i++)
    nudge_semaphore_wait(&arrived);
  for (int i = 0; i < TASKS; i++) {
    /* The id of another thread's clock is made from the id that owns its locks. */
    EXPECT(pthread_getcpuclockid(threads[i], &clocks[i]) == 0);
    EXPECT((~clocks[i] >> 3) >= 1 << 22);
    for (int j = 0; j < i; j++)
      EXPECT(clocks[i] != clocks[j]);
  }
  nudge_semaphore_post(&leave, TASKS);
}

static counter ticks;
static int handler_id;
static pthread_t used_block;

static void leave_a_mess(void *arg) {
  (void)arg;
  used_block = pthread_self();
  handler_id = start(&ticks);
  await(&ticks, CALLS);
  nudge_disable(0);
}

static void find_it_clean(void *arg) {
  (void)arg;
  EXPECT(pthread_equal(used_block, pthread_self()));
  EXPECT(!has_logical_clock || nudge_work() < 1000);
  EXPECT(nudge_cancel(handler_id) == -ENOENT && !interrupted(&ticks));
  start(&ticks);
  await(&ticks, CALLS);
}

static void reuse_block(void *arg) {
  join(spawn(leave_a_mess, arg));
  join(spawn(find_it_clean, arg));
}

static void note_task(void *task) {
  *(nudge_task *volatile *)task = nudge_current();
}

static void note_work(void *sum, uint64_t clock) {
  *(volatile uint64_t *)sum = (*(volatile uint64_t *)sum * 31) + clock;
}

static uint64_t sums[TASKS];

/* A handler runs on its own task, and no switch shifts one on the logical clock. */
static void have_handlers(void *number) {
  uint64_t *sum = &sums[(uintptr_t)number];
  *sum = 0;
  if (has_logical_clock) {
    int id = nudge_every_work(1000, note_work, sum);
    for (int i = 0; i < 50; i++) {
      work(300);
      nudge_yield();
    }
    EXPECT(nudge_cancel(id) == 0);
  }

  nudge_task *volatile interrupted_task = NULL;
  EXPECT(nudge_after(20 * US, note_task, (void *)&interrupted_task) > 0);
  nudge_sleep(50 * US);
  while (!interrupted_task)
    ;
  EXPECT(interrupted_task == nudge_current());
}

static void all_have_handlers(void *arg) {
  (void)arg;
  run_all(have_handlers, TASKS);
  for (int i = 0; i < TASKS; i++)
    EXPECT(!has_logical_clock || (sums[i] && sums[i] == sums[0]));
}

static void follow_the_worker(void *arg) {
  (void)arg;
  cpu_set_t allowed;
  EXPECT(sched_getaffinity(0, sizeof allowed, &allowed) == 0);
  for (int cpu = 0, tried = 0; cpu < CPU_SETSIZE && tried < 2; cpu++) {
    if (!CPU_ISSET(cpu, &allowed))
      continue;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    EXPECT(sched_setaffinity(0, sizeof one, &one) == 0 && sched_getcpu() == cpu);
    tried++;
  }
}

static size_t stack_bytes;

static void fill_stack(void *arg) {
  (void)arg;
  size_t bytes = stack_bytes - 4096;
  volatile char frame[bytes];
  for (size_t i = 0; i < bytes; i += 512)
    frame[i] = 1;
  EXPECT(frame[0] == 1);
}

int main(void) {
  run_everywhere(keep_states);
  run_in_order(reuse_block);
  run_everywhere(all_have_handlers);
  run_in_order(follow_the_worker);
  static const size_t sizes[] = {NUDGE_MIN_STACK_BYTES, 100001, 8 << 20};
  for (size_t i = 0; i < COUNT(sizes); i++) {
    stack_bytes = sizes[i];
    run_with((nudge_config){.workers = 1, .stack_bytes = stack_bytes}, fill_stack);
  }
}
