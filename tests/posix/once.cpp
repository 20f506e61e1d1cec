// pthread_once and the guards of static variables, when the routine is slow, throws or is forked.
//
// RUN: nudge-c++ -O1 %s -o %t && %schedules %t
// RUN: nudge-c++ -O1 -static %s -o %t.static && %t.static
// RUN: %if cross %{ %cross-c++ -O1 %s -o %t.cross && %cross-run %t.cross %}

#include "Inputs/tasks.h"

namespace {

constexpr int Failures = 3;
pthread_once_t once;
volatile long calls;

struct Failure {};

void initialize() {
  add_slowly(&calls);
  nudge_sleep(MILLISECOND);
  if (calls <= Failures)
    throw Failure();
}

void throughOnce() {
  EXPECT(pthread_once(&once, initialize) == 0);
}

template <int Copy> void throughGuard() {
  [[maybe_unused]] static const int done = (initialize(), Copy);
}

template <void (*Call)()> void insist(void *) {
  for (int i = 0; i <= Failures; i++)
    try {
      Call();
      break;
    } catch (const Failure &) {
      compute();
    }
  EXPECT(calls == Failures + 1);
}

void race(void (*body)(void *), int threads) {
  once = PTHREAD_ONCE_INIT;
  calls = 0;
  crowd(8, threads, body, nullptr);
}

// The routine's task does not exist in the child, so the child starts the routine again.
void forkDuringRoutine() {
  static int stage;
  once = PTHREAD_ONCE_INIT;
  nudge_task *task = spawn(
      [](void *) {
        pthread_once(&once, [] {
          set_flag(&stage, 1);
          await_flag(&stage, 2);
        });
      },
      nullptr);
  await_flag(&stage, 1);
  const pid_t child = fork();
  if (child == 0)
    pthread_once(&once, [] { _exit(7); });
  expect_exit(child, 7);
  set_flag(&stage, 2);
  join(task);
}

void first(void *) {
  race(insist<throughOnce>, 0);
  race(insist<throughOnce>, 3);
  race(insist<throughGuard<0>>, 0);
  race(insist<throughGuard<1>>, 3);
  forkDuringRoutine();
}

} // namespace

int main() {
  run(first, nullptr);
}
