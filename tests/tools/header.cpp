// The C++ header, in the oldest language that it supports and in a new one.
// RUN: nudge-c++ -std=c++11 -O2 -Wall -Wextra -Wpedantic -Werror "%s" -o "%t"
// RUN: "%t" && env NUDGE_STRESS=1 "%t"
// RUN: not --crash "%t" elsewhere 2>&1 | FileCheck "%s" --check-prefix=THREAD
// THREAD: nudge::interrupt: used on a thread other than the one that made it
//
// RUN: nudge-c++ -std=c++23 -fno-exceptions -fsanitize=address "%s" -o "%t"
// RUN: "%t" && env NUDGE_STRESS=1 "%t"
// RUN: not --crash "%t" bad-period 2>&1 | FileCheck "%s" --check-prefix=PERIOD
// PERIOD: nudge::every: Invalid argument
//
// Code that another compiler builds may still register handlers.
// RUN: g++ -std=c++11 -Wall -Wextra -Wshadow -Wconversion -Werror -fsyntax-only -I %root/include "%s"
#include <nudge/nudge.hpp>

#include <atomic>
#include <cassert>
#include <cmath>
#include <thread>

namespace {

using std::chrono::microseconds;
constexpr microseconds period(5);

static_assert(!std::is_copy_constructible<nudge::interrupt>::value, "a handle has one owner");
static_assert(std::is_nothrow_move_constructible<nudge::interrupt>::value, "and moves freely");

void waitFor(const std::atomic<int> &count, int goal) {
  while (count < goal) {
  }
}

/// Waits long enough for any handler of this test to fall due.
void letTimePass() {
  const auto end = std::chrono::steady_clock::now() + 100 * period;
  while (std::chrono::steady_clock::now() < end) {
  }
}

void expectStopped(const std::atomic<int> &calls) {
  const int before = calls;
  letTimePass();
  assert(calls == before);
}

void handlesOwnTheirHandlers() {
  std::atomic<int> first(0), second(0);
  const auto token = std::make_shared<int>();
  {
    nudge::interrupt source = nudge::every(period, [&first, token] { ++first; });
    nudge::interrupt handle(std::move(source));
    source = nudge::interrupt();
    assert(handle && !source && token.use_count() == 2);
    waitFor(first, first + 3);

    handle = nudge::every(std::chrono::duration<double>(5e-6), [&] { ++second; });
    assert(token.use_count() == 1);
    expectStopped(first);
    waitFor(second, 3);
  }
  expectStopped(second);
}

void callablesNeedNotCopy() {
  struct Counter {
    std::unique_ptr<int> step;
    std::atomic<int> *calls;
    void operator()(uint64_t work) const { *calls += work > 0 ? *step : 0; }
  };
  std::atomic<int> calls(0);
  const auto handle = nudge::every_work(1000, Counter{std::unique_ptr<int>(new int(1)), &calls});
  waitFor(calls, 3);
}

void oneShotsEnd() {
  std::atomic<int> calls(0);
  const nudge::interrupt overdue = nudge::after(-period, [&] { ++calls; });
  while (overdue) {
  }
  // Ending the spent handle must not touch a newer handler, nor may a guard hold everything back.
  const nudge::interrupt::disable_guard guard(overdue);
  nudge::interrupt spent = nudge::after(period, [&] { ++calls; });
  waitFor(calls, 2);
  const nudge::interrupt newer = nudge::every(period, [&] { ++calls; });
  spent.cancel();
  waitFor(calls, 10);
}

void handlersMayDestroyTheirHandles() {
  std::atomic<int> calls(0);
  std::unique_ptr<nudge::interrupt> handle;
  const auto step = std::make_shared<int>(1);
  {
    const nudge::disable_guard guard;
    handle.reset(new nudge::interrupt(nudge::every(period, [&, step] {
      handle.reset();
      calls += *step; // The captures outlive the handle.
    })));
  }
  waitFor(calls, 1);
  expectStopped(calls);
  assert(step.use_count() == 1);
}

void handlersMayReplaceThemselves() {
  struct Chain {
    std::atomic<int> calls{0};
    nudge::interrupt handle;
    void arm() {
      handle = nudge::after(microseconds(0), [this] {
        if (calls < 9)
          arm();
        ++calls;
      });
    }
  } chain;
  {
    const nudge::disable_guard guard;
    chain.arm();
  }
  waitFor(chain.calls, 10);
  assert(!chain.handle);
}

void guardsHoldHandlersBack() {
  std::atomic<int> held(0), other(0);
  nudge::interrupt handle = nudge::every(period, [&] { ++held; });
  const nudge::interrupt otherHandle = nudge::every(period, [&] { ++other; });
  {
    const nudge::disable_guard outer;
    {
      const nudge::disable_guard inner;
    }
    expectStopped(held);
    expectStopped(other);
  }
  {
    const nudge::interrupt::disable_guard guard(handle);
    expectStopped(held);
    waitFor(other, other + 3);
  }
  waitFor(held, held + 3);

  const nudge::interrupt::disable_guard outlivesTheHandler(handle);
  handle.cancel();
}

template <class Duration> void expectRefused(Duration bad) {
#ifdef __cpp_exceptions
  try {
    const auto handle = nudge::every(bad, [] {});
    assert(false);
  } catch (const std::system_error &error) {
    assert(error.code() == std::errc::invalid_argument);
  }
#else
  const auto handle = nudge::every(bad, [] {});
#endif
}

void badPeriodsAreRefused() {
  expectRefused(microseconds(0));
  expectRefused(-period);
  expectRefused(std::chrono::hours::max());
  expectRefused(std::chrono::duration<double>(NAN));
}

} // namespace

int main(int argc, char **argv) { // NOLINT(bugprone-exception-escape): that fails the test.
  const std::string mode = argc > 1 ? argv[1] : "";
  if (mode == "elsewhere") {
    nudge::interrupt handle = nudge::every(period, [] {});
    std::thread([&] { handle.cancel(); }).join();
  }
  if (mode == "bad-period")
    badPeriodsAreRefused();

  handlesOwnTheirHandlers();
  callablesNeedNotCopy();
  oneShotsEnd();
  handlersMayDestroyTheirHandles();
  handlersMayReplaceThemselves();
  guardsHoldHandlersBack();
#ifdef __cpp_exceptions
  badPeriodsAreRefused();
#endif
}
