// When a resource runs out the caller gets an error, no task is lost, and it works again later.
//
// RUN: nudge-cc -O2 -D_GNU_SOURCE -rdynamic %s -o %t
// RUN: %t memory && %t mappings && %t threads && %t descriptors
// TIDY: -D_GNU_SOURCE

#include "Inputs/tasks.h"
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>

/* The limit on processes does not bind root, so it is played here. */
static atomic_int threads_left = INT32_MAX;

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *),
                   void *arg) {
  if (threads_left <= 0)
    return EAGAIN;
  threads_left--;
  __typeof__(pthread_create) *next = (__typeof__(pthread_create) *)dlsym(RTLD_NEXT, __func__);
  return next(thread, attributes, start, arg);
}

/* As before Linux 6.13, which has no advice for guards. */
int madvise(void *start, size_t bytes, int advice) {
  (void)start;
  (void)bytes;
  (void)advice;
  errno = EINVAL;
  return -1;
}

static nudge_semaphore gate;
static atomic_uint ended;

static void wait_at_gate(void *arg) {
  (void)arg;
  nudge_semaphore_wait(&gate);
  ended++;
}

static int expected_error;

static void spawn_to_the_limit(void *arg) {
  unsigned spawned = 0;
  for (nudge_task *task; (task = nudge_spawn(wait_at_gate, arg)); spawned++) {
    EXPECT(nudge_detach(task) == 0);
    nudge_yield();
  }
  EXPECT(errno == expected_error && spawned > 0);
  nudge_semaphore_post(&gate, spawned);
  while (ended != spawned)
    nudge_sleep(MS);
  nudge_task *task;
  while (!(task = nudge_spawn(nothing, arg)))
    nudge_sleep(MS);
  join(task);
}

/* Returns false if the system allows too many to try. */
static bool use_up_mappings(size_t but) {
  size_t page = (size_t)getpagesize();
  size_t most = 2 << 20;
  char *pages = mmap(NULL, most * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  EXPECT(pages != MAP_FAILED);
  for (size_t i = 1; i < most; i += 2)
    if (mprotect(pages + (i * page), page, PROT_READ) != 0)
      return munmap(pages + page, but * page) == 0;
  return false;
}

/* Leaves a free block with this worker, which never rests, and has the other one need it. */
static void lend_a_block(void *arg) {
  (void)arg;
  join(spawn(nothing, NULL));
  threads_left = 0;
  bool ran = false;
  detach(set_flag, &ran);
  spin_until(&ran);
}

static rlim_t set_limit(int resource, rlim_t most) {
  struct rlimit limit;
  EXPECT(getrlimit(resource, &limit) == 0);
  rlim_t before = limit.rlim_cur;
  limit.rlim_cur = most;
  EXPECT(setrlimit(resource, &limit) == 0);
  return before;
}

int main(int argc, char **argv) {
  EXPECT(argc == 2);
  bool ran = false;
  nudge_config config = {.workers = 2};
  if (strcmp(argv[1], "memory") == 0) {
    set_limit(RLIMIT_AS, (rlim_t)3 << 30);
    config.stack_bytes = NUDGE_MAX_STACK_BYTES;
    EXPECT(nudge_run(&config, set_flag, &ran) == -ENOMEM);
    config.stack_bytes = 8 << 20;
    expected_error = ENOMEM;
    run_with(config, spawn_to_the_limit);
  } else if (strcmp(argv[1], "mappings") == 0) {
    expected_error = ENOMEM;
    if (use_up_mappings(600))
      run_with(config, spawn_to_the_limit);
  } else if (strcmp(argv[1], "threads") == 0) {
    /* Too few for the first task's block, for the first worker, and for the second. */
    static const int too_few[] = {0, 1, 1};
    for (size_t i = 0; i < COUNT(too_few); i++) {
      threads_left = too_few[i];
      EXPECT(nudge_run(&config, set_flag, &ran) == -EAGAIN);
    }
    threads_left = 20;
    config.workers = 1;
    expected_error = EAGAIN;
    run_with(config, spawn_to_the_limit);
    threads_left = 20;
    run_with((nudge_config){.workers = 2, .stack_bytes = 1 << 20, .no_preemption = true},
             lend_a_block);
  } else {
    rlim_t before = set_limit(RLIMIT_NOFILE, 16);
    config.workers = 16;
    EXPECT(nudge_run(&config, set_flag, &ran) == -EMFILE);
    set_limit(RLIMIT_NOFILE, before);
    run_with(config, nothing);
  }
  EXPECT(!ran);
}
