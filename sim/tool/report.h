// A comparison's results, as a table, as JSON and as a picture.
#ifndef NUDGE_SIM_TOOL_REPORT_H
#define NUDGE_SIM_TOOL_REPORT_H

#include "system/run.h"

namespace nudge::sim {

struct Result {
  std::string mechanism;
  Outcome outcome;
};

struct Comparison {
  std::string program;
  Config config;
  uint64_t intervalNs = 0;
  uint64_t seed = 0;
  bool mixesCompilers = false;
  /// The first has no interrupts, unless the program makes its own.
  std::vector<Result> results{};

  bool makesOwnInterrupts() const { return results.front().outcome.hasOwnHandler; }
};

std::string asTable(const Comparison &comparison);
std::string asJson(const Comparison &comparison);

/// Reasons to doubt the comparison, a sentence each.
std::vector<std::string> caveats(const Comparison &comparison);

/// An SVG with a panel for each run that reached its traced interrupt. Empty if none did.
std::string asPicture(const Comparison &comparison);

} // namespace nudge::sim

#endif
