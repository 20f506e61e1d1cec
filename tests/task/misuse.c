// What cannot be reported to a caller stops the program with a message that names the cause.
//
// RUN: nudge-cc -O2 %s -o %t && %t polite
// RUN: for call in yield sleep lock join run; do \
// RUN:   not --crash %t handler-$call 2>&1 | FileCheck %s -check-prefix=HANDLER || exit; done
// RUN: not --crash %t mutex 2>&1 | FileCheck %s -check-prefix=UNLOCK -DKIND=mutex
// RUN: not --crash %t rwlock 2>&1 | FileCheck %s -check-prefix=UNLOCK -DKIND=rwlock
// RUN: not --crash %t exit 2>&1 | FileCheck %s -check-prefix=EXIT
// RUN: not --crash %t recursion 2>&1 | FileCheck %s -check-prefix=OVERFLOW
// RUN: not --crash %t frame 2>&1 | FileCheck %s -check-prefix=OVERFLOW
// RUN: %t fault; test $? = 139
// RUN: %t kill; test $? = 139
// RUN: %t caught-fault; test $? = 42
// RUN: %if cross %{ %cross-cc -O2 %s -o %t %}
// RUN: %if cross %{ not --crash %cross-run %t frame 2>&1 | FileCheck %s -check-prefix=OVERFLOW %}
//
// HANDLER: nudge: a handler tried to wait or yield
// UNLOCK: nudge: the [[KIND]] at 0x{{.*}} is not locked
// EXIT: nudge: a task called pthread_exit
// OVERFLOW: nudge: stack overflow in task {{[0-9]+}} (100%s of a name that is), {{.*}} is 262144

#include "Inputs/tasks.h"
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>

static const char *mode;
static nudge_mutex mutex;
static nudge_task *other;
static bool handled;

static bool is(const char *name) {
  return strcmp(mode, name) == 0;
}

static void handle(void *arg) {
  if (is("handler-yield"))
    nudge_yield();
  if (is("handler-sleep"))
    nudge_sleep(US);
  if (is("handler-lock"))
    nudge_mutex_lock(&mutex);
  if (is("handler-join"))
    nudge_join(other);
  if (is("handler-run"))
    nudge_run(NULL, nothing, arg);
  /* A handler may try, wake and spawn. */
  EXPECT(nudge_mutex_lock_until(&mutex, 0) == -ETIMEDOUT);
  nudge_mutex_unlock(&mutex);
  detach(set_flag, &handled);
}

static void lock_mutex(void *arg) {
  (void)arg;
  nudge_mutex_lock(&mutex);
}

static volatile bool for_ever = true;

NOINLINE static void recur(void) {
  volatile char frame[100];
  frame[0] = 1;
  if (for_ever)
    recur();
  frame[1] = frame[0];
}

NOINLINE static void use_large_frame(void) {
  char frame[1 << 20];
  char *volatile lowest = frame;
  *lowest = 1;
}

static void misbehave(void *null) {
  nudge_set_name("100%s of a name that is too long");
  if (is("mutex"))
    nudge_mutex_unlock(&mutex);
  if (is("rwlock"))
    nudge_rwlock_unlock(&(nudge_rwlock){0});
  if (is("exit"))
    pthread_exit(NULL);
  if (is("recursion"))
    recur();
  if (is("frame"))
    use_large_frame();
  if (is("fault") || is("caught-fault"))
    *(volatile int *)null = 1;
  if (is("kill"))
    EXPECT(raise(SIGSEGV) == 0);

  nudge_mutex_lock(&mutex);
  other = spawn(lock_mutex, null);
  EXPECT(nudge_after(0, handle, null) > 0);
  spin_until(&handled);
  join(other);
}

static void on_fault(int number) {
  (void)number;
  _exit(42);
}

int main(int argc, char **argv) {
  EXPECT(argc == 2 && setrlimit(RLIMIT_CORE, &(struct rlimit){0}) == 0);
  mode = argv[1];
  if (is("caught-fault"))
    EXPECT(signal(SIGSEGV, on_fault) != SIG_ERR);
  run_with((nudge_config){.workers = 2}, misbehave);
}
