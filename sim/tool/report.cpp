#include "tool/report.h"

#include <llvm/Support/JSON.h>

#include <ranges>

namespace nudge::sim {
namespace {

using Figure = std::optional<double>;

Figure ratio(double amount, uint64_t count) {
  return count ? Figure(amount / static_cast<double>(count)) : std::nullopt;
}

// What is worked out from a run's counts.
class Summary {
public:
  Summary(const Comparison &comparison, const Outcome &outcome) : stats(outcome.stats) {
    const Outcome &plain = comparison.results.front().outcome;
    if (!comparison.makesOwnInterrupts() && &outcome != &plain) {
      const double extra = static_cast<double>(outcome.cycles) - static_cast<double>(plain.cycles);
      slowdown = ratio(extra, plain.cycles);
      cost = ratio(extra, stats.delivered);
    }
    for (const Delivery &delivery : stats.deliveries)
      latencies.push_back(static_cast<double>(delivery.started) -
                          static_cast<double>(delivery.origin.arrived));
    std::ranges::sort(latencies);
  }

  Figure latency(double quantile) const {
    if (latencies.empty())
      return std::nullopt;
    return latencies[static_cast<size_t>(quantile * static_cast<double>(latencies.size() - 1))];
  }

  template <typename Length> Figure mean(Length length) const {
    double sum = 0;
    for (const Delivery &delivery : stats.deliveries)
      sum += static_cast<double>(static_cast<int64_t>(length(delivery)));
    return ratio(sum, stats.deliveries.size());
  }

  Figure slowdown;
  Figure cost;

private:
  const Stats &stats;
  std::vector<double> latencies;
};

std::string cell(Figure figure, const char *pattern, double scale = 1) {
  return figure ? format(pattern, *figure * scale) : "-";
}

std::string text(const std::string &bytes) {
  return llvm::json::isUTF8(bytes) ? bytes : llvm::json::fixUTF8(bytes);
}

void writeRun(llvm::json::OStream &json, const Comparison &comparison, const Result &result) {
  const Outcome &outcome = result.outcome;
  const Stats &stats = outcome.stats;
  const Summary summary(comparison, outcome);
  json.attribute("mechanism", result.mechanism);
  json.attribute("cycles", outcome.cycles);
  json.attribute("slowdown", summary.slowdown);
  json.attribute("cycles_per_interrupt", summary.cost);
#define NUDGE_SIM_ATTRIBUTE(name) json.attribute(#name, stats.name);
  NUDGE_SIM_COUNTERS(NUDGE_SIM_ATTRIBUTE)
  json.attributeObject("latency", [&] {
    json.attribute("median", summary.latency(0.5));
    json.attribute("p99", summary.latency(0.99));
    json.attribute("max", summary.latency(1));
  });
  json.attributeObject("timeline", [&] {
    using D = const Delivery &;
    json.attribute("send", summary.mean([](D it) { return it.origin.arrived - it.origin.sent; }));
    json.attribute("notice",
                   summary.mean([](D it) { return it.origin.noticed - it.origin.arrived; }));
    json.attribute("deliver", summary.mean([](D it) { return it.started - it.origin.noticed; }));
    json.attribute("retire", summary.mean([](D it) { return it.retired - it.started; }));
    json.attribute("uiret", ratio(static_cast<double>(stats.returnCycles), stats.returns));
  });
  json.attribute("simulated_instructions", outcome.simulatedInstructions);
  json.attribute("status", outcome.status);
  json.attribute("output_bytes", outcome.output.size());
  json.attribute("output", text(outcome.output.tail()));
}

} // namespace

std::string asTable(const Comparison &comparison) {
  const char *const row = "%-10s %12s %5s %9s %10s %10s %8s %8s\n";
  std::string table = comparison.program;
  table +=
      comparison.makesOwnInterrupts()
          ? ", with its own interrupts"
          : format(", interrupted every %g us", static_cast<double>(comparison.intervalNs) / 1e3);
  table += format(", at %lu MHz\n\n", comparison.config.frequency_mhz);
  table += format(row, "Mechanism", "Cycles", "IPC", "Slowdown", "Interrupts", "Cost each",
                  "Latency", "at worst");
  for (const auto &[mechanism, outcome] : comparison.results) {
    const Summary summary(comparison, outcome);
    const Figure ipc = ratio(static_cast<double>(outcome.stats.instructions), outcome.cycles);
    table += format(row, mechanism.c_str(), std::to_string(outcome.cycles).c_str(),
                    cell(ipc, "%.2f").c_str(), cell(summary.slowdown, "%.2f%%", 100).c_str(),
                    std::to_string(outcome.stats.delivered).c_str(),
                    cell(summary.cost, "%.0f").c_str(), cell(summary.latency(0.5), "%.0f").c_str(),
                    cell(summary.latency(1), "%.0f").c_str());
  }
  return table +
         "\nCosts and latencies are in cycles. Latency is the median, from the interrupt's\n"
         "arrival at the core to the jump to its handler.\n";
}

std::vector<std::string> caveats(const Comparison &comparison) {
  std::vector<std::string> found;
  const auto note = [&](const char *what, auto applies) {
    std::string names;
    for (const Result &result : comparison.results | std::views::drop(1))
      if (applies(result.outcome))
        names += (names.empty() ? "" : ", ") + result.mechanism;
    if (!names.empty())
      found.push_back("under " + names + ", " + what);
  };
  if (comparison.makesOwnInterrupts())
    return found;
  if (comparison.mixesCompilers)
    found.emplace_back("the builds come from different compilers, whose difference counts as a "
                       "cost; build the plain one with nudge-cc -fnudge-mode=none");
  note("the program's output was not the one shown, so it may have done other work",
       [&](const Outcome &it) { return !it.output.matches(comparison.results[0].outcome.output); });
  const Cycle interval = comparison.config.cyclesIn(comparison.intervalNs);
  note("most intervals had no interrupt: only the main thread takes them, while it runs, and "
       "safepoints and probes reach only code that was built with them",
       [&](const Outcome &it) { return it.stats.delivered + 1 < it.cycles / interval / 2; });
  return found;
}

std::string asJson(const Comparison &comparison) {
  std::string written;
  llvm::raw_string_ostream out(written);
  llvm::json::OStream json(out, 2);
  json.object([&] {
    json.attribute("program", text(comparison.program));
    json.attribute("own_interrupts", comparison.makesOwnInterrupts());
    json.attribute("interval_ns", comparison.intervalNs);
    json.attribute("seed", comparison.seed);
    json.attributeObject("config", [&] {
#define NUDGE_SIM_PARAMETER(name, ...) json.attribute(#name, comparison.config.name);
      NUDGE_SIM_PARAMETERS(NUDGE_SIM_PARAMETER)
    });
    json.attributeArray("runs", [&] {
      for (const Result &result : comparison.results)
        json.object([&] { writeRun(json, comparison, result); });
    });
  });
  return written + "\n";
}

} // namespace nudge::sim
