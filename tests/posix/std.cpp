// The locks and waits of the C++ library, part of which are inside it and have no probes.
//
// RUN: nudge-c++ -std=c++20 -O1 -c %s -o %t.o
// RUN: nudge-c++ %t.o -o %t && %schedules %t
// RUN: nudge-c++ -static %t.o -o %t.static && %t.static
// RUN: nudge-c++ -fsanitize=address %t.o -o %t.asan && %t.asan 2>&1 | count 0

#include "Inputs/tasks.h"
#include <atomic>
#include <condition_variable>
#include <future>
#include <latch>
#include <mutex>
#include <semaphore>
#include <shared_mutex>

namespace {

constexpr int Tasks = 6;
constexpr int Rounds = 5;

// Runs `body` in tasks and `threads` kernel threads at once.
template <typename Body> void together(int threads, Body body) {
  crowd(Tasks, threads, [](void *arg) { (*static_cast<Body *>(arg))(); }, &body);
}

struct Semaphore {
  std::binary_semaphore semaphore{1};
  // libstdc++ 12 can lose the wake of a plain acquire(), on kernel threads too.
  void lock() {
    while (!semaphore.try_acquire_for(std::chrono::milliseconds(10)))
      ;
  }
  void unlock() { semaphore.release(); }
};

template <typename Lock> void exclude(int threads) {
  Lock lock;
  volatile long total = 0;
  together(threads, [&] {
    for (int i = 0; i < Rounds; i++) {
      const std::lock_guard guard(lock);
      add_slowly(&total);
    }
  });
  EXPECT(total == long{Tasks + threads} * Rounds);
}

template <typename Condition> void meet(int threads) {
  std::mutex mutex;
  Condition condition;
  int arrived = 0;
  together(threads, [&] {
    std::unique_lock lock(mutex);
    arrived++;
    condition.notify_all();
    condition.wait(lock, [&] { return arrived == Tasks + threads; });
    EXPECT(!condition.wait_for(lock, std::chrono::microseconds(100), [] { return false; }));
  });
}

void awaitTheLast(int threads) {
  std::promise<int> promise;
  const std::shared_future<int> future = promise.get_future();
  std::atomic<int> arrived = 0;
  std::atomic<int> open = 0;
  std::latch latch(Tasks + threads);
  std::once_flag once;
  volatile long calls = 0;
  together(threads, [&] {
    if (++arrived == Tasks + threads) {
      promise.set_value(42);
      nudge_sleep(MILLISECOND);
      open = 1;
      open.notify_all();
    }
    EXPECT(future.get() == 42);
    open.wait(0);
    latch.arrive_and_wait();
    std::call_once(once, add_slowly, &calls);
    EXPECT(calls == 1);
  });
}

void first(void *) {
  for (const int threads : {0, 2}) {
    exclude<std::mutex>(threads);
    exclude<std::recursive_mutex>(threads);
    exclude<std::timed_mutex>(threads);
    exclude<std::shared_mutex>(threads);
    exclude<Semaphore>(threads);
    meet<std::condition_variable>(threads);
    meet<std::condition_variable_any>(threads);
    awaitTheLast(threads);
  }
}

} // namespace

int main() {
  run(first, nullptr);
}
