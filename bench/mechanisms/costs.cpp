// Prints what an interrupt and a preemption take from a worker, and what the timer thread spends.
//
// A task reads the counter in a loop. An interrupt's cost is the median gap around a call of an
// empty handler, and a preemption's the median gap between two such tasks. Both are less one turn
// of the loop. Any instruction may be interrupted, so no word has two writers but `owner`.
// TIDY: -DMECHANISM=NUDGE_PROBES
#include "../runtimes/request.h"
#include "../tasks/samples.h"
#include "pin.h"

#include <ctime>
#include <nudge/interrupt.h>
#include <nudge/task.hpp>

namespace {

constexpr size_t events = 2000;
constexpr uint64_t periodNs = 20'000;
constexpr uint64_t idleNs = 200'000'000;

volatile int owner;
std::array<volatile int64_t, 2> lastRead;
std::array<Samples<events>, 2> gaps;
double ticksPerNs;

int64_t ticks() {
  return static_cast<int64_t>(__builtin_readcyclecounter());
}

inline void takeTurn(int self) {
  if (owner != self) {
    gaps[self].add(ticks() - lastRead[!self]);
    owner = self;
  }
  lastRead[self] = ticks();
}

void compete(int self) {
  while (!gaps[0].full())
    takeTurn(self);
}

NUDGE_NO_PROBES void standInForRival(void *) {
  lastRead[1] = lastRead[0];
  owner = 1;
}

double turnTicks() {
  constexpr int turns = 100;
  Samples<events> batches;
  while (!batches.full()) {
    const int64_t start = ticks();
    for (int turn = 0; turn < turns; turn++)
      takeTurn(0);
    batches.add(ticks() - start);
  }
  return static_cast<double>(batches.percentile(50)) / turns;
}

double medianNs(double turn) {
  const double ns = (static_cast<double>(gaps[0].percentile(50)) - turn) / ticksPerNs;
  gaps = {};
  return ns;
}

double cpuNs() {
  timespec time{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return (static_cast<double>(time.tv_sec) * 1e9) + static_cast<double>(time.tv_nsec);
}

void run(uint64_t quantumNs, const auto &first) {
  nudge_config config{};
  config.workers = 1;
  config.quantum_ns = quantumNs;
  config.no_two_queues = config.no_takeover = true;
  config.mechanism = MECHANISM;
  nudge::run(config, [&] {
    pin_worker();
    first();
  });
}

} // namespace

int main() try {
  double turn = 0;
  run(1000 * idleNs, [&] {
    const int64_t startNs = nowNs();
    const int64_t start = ticks();
    turn = turnTicks();
    const int id = nudge_every(periodNs, standInForRival, nullptr);
    compete(0);
    nudge_cancel(id);
    ticksPerNs = static_cast<double>(ticks() - start) / static_cast<double>(nowNs() - startNs);
  });
  const double interruptNs = medianNs(turn);

  double idleShare = 0;
  run(periodNs, [&] {
    nudge::task rival = nudge::spawn([] { compete(1); });
    compete(0);
    rival.join();
    nudge_sleep(idleNs / 10); // Until it sleeps, the kernel may not have counted all its time.
    const double before = cpuNs();
    nudge_sleep(idleNs);
    idleShare = (cpuNs() - before) / idleNs;
  });
  const nudge_counters counters = nudge_read_counters();
  const double sendNs =
      static_cast<double>(counters.timer_ns) / static_cast<double>(counters.preemptions);
  std::printf(R"({"interrupt_ns": %.0f, "preemption_ns": %.0f, "timer_ns": %.0f, "idle": %f})"
              "\n",
              interruptNs, medianNs(turn), sendNs, idleShare);
} catch (const std::system_error &error) {
  fail("nudge", error.code().value());
}
