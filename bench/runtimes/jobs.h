// The jobs of a C++ runtime's program; ../README.md describes them. A Runtime has the types Task,
// Mutex and Condition, shaped like the standard library's, and the functions yield(),
// serveRequests(socket) and serveEcho(listener).
#pragma once

#include "service.h"

#include <map>
#include <mutex>
#include <string_view>
#include <unistd.h>
#include <vector>

constexpr size_t echoBufferBytes = 4096;

template <class Runtime> class Jobs {
public:
  // Returns the exit status.
  static int run(std::string_view job, uint64_t count) {
    const std::map<std::string_view, void (*)(uint64_t)> timed = {
        {"yield", yield}, {"spawn", spawn}, {"handoff", handoff}, {"compute", compute}};
    if (const auto found = timed.find(job); found != timed.end()) {
      found->second(count / 10);
      const int64_t start = nowNs();
      found->second(count);
      std::printf("%f\n", static_cast<double>(nowNs() - start) / static_cast<double>(count));
      return 0;
    }
    if (job == "live") {
      live(count);
    } else if (job == "requests") {
      ready();
      Runtime::serveRequests(STDIN_FILENO);
    } else if (job == "echo") {
      ready();
      Runtime::serveEcho(STDIN_FILENO);
    }
    std::fputs("the jobs are yield, spawn, handoff, compute, live, requests and echo\n", stderr);
    return 2;
  }

private:
  using Task = Runtime::Task;

  static void ready() {
    std::puts("ready");
    std::fflush(stdout);
  }

  template <class Body> static void together(uint64_t count, Body body) {
    std::vector<Task> tasks;
    tasks.reserve(count);
    for (uint64_t index = 0; index < count; index++)
      tasks.emplace_back([=] { body(index); });
    for (Task &task : tasks)
      task.join();
  }

  static void yield(uint64_t count) {
    together(2, [=](uint64_t) {
      for (uint64_t done = 0; done < count / 2; done++)
        Runtime::yield();
    });
  }

  static void spawn(uint64_t count) {
    for (uint64_t done = 0; done < count; done++)
      Task([] {}).join();
  }

  static void handoff(uint64_t count) {
    typename Runtime::Mutex mutex;
    typename Runtime::Condition changed;
    uint64_t turn = 0;
    together(2, [&](uint64_t me) {
      std::unique_lock lock(mutex);
      for (uint64_t done = 0; done < count / 2; done++) {
        while (turn != me) // NOLINT(bugprone-infinite-loop): the other task changes it.
          changed.wait(lock);
        turn = 1 - me;
        changed.notify_one();
      }
    });
  }

  static void compute(uint64_t count) {
    constexpr uint64_t tasks = 64;
    together(tasks, [=](uint64_t id) {
      if (serve({.id = id, .amount = count / tasks, .result = 0}) == 0)
        std::abort();
    });
  }

  static void live(uint64_t count) {
    typename Runtime::Mutex mutex;
    typename Runtime::Condition never;
    uint64_t started = 0;
    together(count, [&](uint64_t) {
      std::unique_lock lock(mutex);
      if (++started == count)
        ready();
      for (;;)
        never.wait(lock);
    });
  }
};

struct Arguments {
  Arguments(int argc, char **argv)
      : job(argc > 1 ? argv[1] : ""), count(argc > 2 ? std::strtoull(argv[2], nullptr, 10) : 1) {}

  std::string_view job;
  uint64_t count;
};
