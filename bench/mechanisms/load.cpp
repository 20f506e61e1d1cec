// One trial of Poisson arrivals on one worker. Prints the latency of each kind of request.
//
// Usage: load QUANTUM_NS SECONDS RATE SEED SHARE:AMOUNT...   A quantum of 0 means no preemption.
//        load                                                Prints the ns in a step of a request.
//
// A generator would need a third core, beside the worker and the timer thread. So a task sleeps
// until each arrival and spawns it. Like a packet, its timer is noticed only at a tick or a switch.
// TIDY: -DMECHANISM=NUDGE_PROBES
#include "../runtimes/service.h"
#include "pin.h"

#include <algorithm>
#include <cmath>
#include <nudge/sync.hpp>
#include <random>
#include <string>
#include <vector>

namespace {

// As shares of the trial, and as in the servers suite.
constexpr double warmUp = 0.05;
constexpr double lastCall = 0.025;
constexpr int warmBlocks = 256;

struct Arrival {
  Request request;
  uint64_t dueNs;
  volatile uint64_t doneNs;
};

double trialNs;
std::vector<uint64_t> amounts;
std::vector<Arrival> arrivals;

void answer(void *argument) {
  auto *arrival = static_cast<Arrival *>(argument);
  arrival->request.result = serve(arrival->request);
  arrival->doneNs = nudge_now();
}

void plan(double rate, uint64_t seed, const std::vector<double> &shares) {
  std::mt19937_64 random(seed);
  std::exponential_distribution<> gap(rate / 1e9);
  std::discrete_distribution<size_t> kinds(shares.begin(), shares.end());
  double due = gap(random);
  while (due < trialNs) {
    const size_t kind = kinds(random);
    arrivals.push_back({{kind, amounts[kind], 0}, static_cast<uint64_t>(due), 0});
    due += gap(random);
  }
}

void report(uint64_t start) {
  std::vector<std::vector<double>> latencies(amounts.size());
  int lost = 0;
  for (const Arrival &arrival : arrivals)
    if (!arrival.doneNs)
      lost++;
    else if (static_cast<double>(arrival.dueNs) >= warmUp * trialNs)
      latencies[arrival.request.id].push_back(
          static_cast<double>(arrival.doneNs - start - arrival.dueNs) / 1000);
  std::printf(R"({"lost": %d, "kinds": [)", lost);
  for (std::vector<double> &kind : latencies) {
    std::ranges::sort(kind);
    const auto at = [&](size_t percent) {
      return kind.empty() ? 0 : kind[kind.size() * percent / 100];
    };
    std::printf(R"(%s{"p50_us": %.1f, "p99_us": %.1f})", &kind == latencies.data() ? "" : ", ",
                at(50), at(99));
  }
  std::puts("]}");
}

void dispatch(void *) {
  pin_worker();
  std::vector<nudge::task> sleepers(warmBlocks);
  for (nudge::task &sleeper : sleepers)
    sleeper = nudge::spawn([] { nudge::sleep(std::chrono::milliseconds(10)); });
  sleepers.clear();

  const uint64_t start = nudge_now();
  for (Arrival &arrival : arrivals) {
    if (nudge_now() < start + arrival.dueNs)
      nudge_sleep_until(start + arrival.dueNs);
    if (nudge_detach(nudge_spawn(answer, &arrival)) != 0)
      fail("nudge_spawn", errno);
  }
  nudge_sleep_until(start + static_cast<uint64_t>(trialNs * (1 + lastCall)));
  nudge_disable(0);
  report(start);
  std::fflush(stdout);
  std::_Exit(0);
}

double stepNs() {
  constexpr uint64_t steps = 1'000'000;
  double least = INFINITY;
  for (int round = 0; round < 20; round++) {
    const int64_t start = nowNs();
    serve({0, steps, 0});
    least = std::min(least, static_cast<double>(nowNs() - start) / steps);
  }
  return least;
}

} // namespace

int main(int argc, char **argv) try {
  constexpr int firstKind = 5;
  if (argc <= firstKind) {
    std::printf("%f\n", stepNs());
    return 0;
  }
  std::vector<double> shares;
  for (const std::string kind : std::vector(argv + firstKind, argv + argc)) {
    shares.push_back(std::stod(kind));
    amounts.push_back(std::stoull(kind.substr(kind.find(':') + 1)));
  }
  trialNs = std::stod(argv[2]) * 1e9;
  plan(std::stod(argv[3]), std::stoull(argv[4]), shares);
  nudge_config config{};
  config.workers = 1;
  config.quantum_ns = std::stoull(argv[1]);
  config.no_preemption = config.quantum_ns == 0;
  config.no_takeover = true;
  config.mechanism = MECHANISM;
  fail("nudge_run", -nudge_run(&config, dispatch, nullptr));
} catch (const std::exception &error) {
  fail(error.what(), EINVAL);
}
