// A task is preempted inside a lock, and stays there until every other task has asked for the lock.
// The tests in posix/ cover each lock's own rules.
//
// RUN: nudge-c++ -O1 -c %s -o %t.o
// RUN: nudge-c++ %t.o -o %t && %schedules %t
// RUN: nudge-c++ -static %t.o -o %t.static && %t.static

#include "../posix/Inputs/tasks.h"
#include <atomic>
#include <link.h>
#include <mutex>
#include <shared_mutex>

namespace {

constexpr int Tasks = 8;
std::atomic<int> asking;
volatile long total;

void inside() {
  const long before = total;
  while (asking < Tasks)
    ;
  compute();
  total = before + 1;
}

void contend(void (*enter)(), long expected) {
  asking = 0;
  total = 0;
  auto body = [](void *arg) {
    asking++;
    reinterpret_cast<void (*)()>(arg)();
  };
  crowd(Tasks, 0, body, reinterpret_cast<void *>(enter));
  EXPECT(total == expected);
}

template <typename Lock> void enterLock() {
  static Lock lock;
  const std::lock_guard guard(lock);
  inside();
}

struct Spinlock {
  pthread_spinlock_t word;
  Spinlock() { pthread_spin_init(&word, PTHREAD_PROCESS_PRIVATE); }
  void lock() { EXPECT(pthread_spin_lock(&word) == 0); }
  void unlock() { EXPECT(pthread_spin_unlock(&word) == 0); }
};

// Takes the mutex twice.
template <int Type, int SecondResult> struct Owned {
  pthread_mutex_t mutex;
  Owned() {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, Type);
    pthread_mutex_init(&mutex, &attributes);
  }
  void lock() {
    EXPECT(pthread_mutex_lock(&mutex) == 0 && pthread_mutex_lock(&mutex) == SecondResult);
  }
  void unlock() {
    EXPECT(pthread_mutex_unlock(&mutex) == 0);
    EXPECT(pthread_mutex_unlock(&mutex) == (SecondResult ? EPERM : 0));
  }
};

void enterOnce() {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, inside);
  EXPECT(total == 1);
}

void enterGuard() {
  [[maybe_unused]] static const bool done = (inside(), true);
  EXPECT(total == 1);
}

// Where interrupts are held off a task cannot be preempted, but it can still wait for one that was.
void lockUnderTheLoader() {
  static std::mutex mutex;
  static int stage;
  nudge_task *holder = spawn(
      [](void *) {
        const std::lock_guard guard(mutex);
        set_flag(&stage, 1);
        await_flag(&stage, 2);
        compute();
      },
      nullptr);
  spin_until(&stage);
  dl_iterate_phdr(
      [](dl_phdr_info *, size_t, void *) {
        set_flag(&stage, 2);
        const std::lock_guard guard(mutex);
        return 1;
      },
      nullptr);
  join(holder);
}

void first(void *) {
  for (auto enter :
       {enterLock<std::mutex>, enterLock<std::recursive_mutex>, enterLock<std::shared_mutex>,
        enterLock<Spinlock>, enterLock<Owned<PTHREAD_MUTEX_RECURSIVE, 0>>,
        enterLock<Owned<PTHREAD_MUTEX_ERRORCHECK, EDEADLK>>})
    contend(enter, Tasks);
  contend(enterOnce, 1);
  contend(enterGuard, 1);
  lockUnderTheLoader();
}

} // namespace

int main() {
  run(first, nullptr);
}
