// fork, exec, exit and a change of ids work from a task as from a thread.
//
// RUN: nudge-cc -O2 %s -o %t
// RUN: for stress in 0 1; do export NUDGE_STRESS=$stress; \
// RUN:   %t fork && %t ids && %t exec | grep -x executed && %t exit | grep -x exited || exit; done

#include "Inputs/tasks.h"
#include <sys/wait.h>

static const char *mode;
static bool stop;
static volatile unsigned long spins;
static nudge_mutex mutex;

static void spin(void *arg) {
  (void)arg;
  while (!is_set(&stop))
    spins = spins + 1;
}

static void lock_and_unlock(void *arg) {
  (void)arg;
  nudge_mutex_lock(&mutex);
  nudge_mutex_unlock(&mutex);
}

static void spawn_some(void *arg) {
  (void)arg;
  run_all(nothing, 10);
}

/* The child ends with its only thread, which is when this task returns. */
static void fork_and_wait(void) {
  nudge_mutex_lock(&mutex);
  detach(lock_and_unlock, NULL);
  nudge_sleep(MS);
  pid_t child = fork();
  EXPECT(child >= 0);
  nudge_mutex_unlock(&mutex);
  if (child == 0) {
    unsigned long before = spins;
    EXPECT(!nudge_current() && !nudge_spawn(nothing, NULL) && errno == ESRCH);
    nudge_sleep(MS);
    work(LONG_WORK / 16);
    run_with((nudge_config){.workers = 2}, spawn_some);
    EXPECT(spins == before);
    return;
  }
  int status;
  EXPECT(waitpid(child, &status, 0) == child && status == 0);
}

static void say_exited(void) {
  puts("exited");
}

static void act(void *arg) {
  for (int i = 0; i < 3; i++)
    detach(spin, arg);
  nudge_sleep(MS);
  if (strcmp(mode, "fork") == 0) {
    fork_and_wait();
  } else if (strcmp(mode, "ids") == 0) {
    EXPECT(setgid(getgid()) == 0 && setuid(getuid()) == 0);
  } else if (strcmp(mode, "exec") == 0) {
    EXPECT(execlp("echo", "echo", "executed", (char *)NULL) == 0);
  } else {
    EXPECT(atexit(say_exited) == 0);
    exit(0);
  }
  set_flag(&stop);
}

int main(int argc, char **argv) {
  EXPECT(argc == 2);
  mode = argv[1];
  run_with((nudge_config){.workers = 2}, act);
}
