// One run of a program, with one mechanism for interrupts.
#ifndef NUDGE_SIM_SYSTEM_RUN_H
#define NUDGE_SIM_SYSTEM_RUN_H

#include "system/files.h"

namespace nudge::sim {

/// What interrupts the main thread of a program that sets up nothing itself.
enum class Ticker : uint8_t {
  None,
  TimerCore,  ///< Another core posts an interrupt.
  Timer,      ///< The kernel-bypass timer.
  Safepoints, ///< That timer, in safepoint mode.
  Probes,     ///< nudge_every()
};

struct Setup {
  const Program &program;
  const std::vector<std::string> &arguments;
  const Config &config;
  Strategy strategy;
  Ticker ticker;
  uint64_t intervalNs;
  uint64_t seed;
  uint64_t tracedInterrupt; ///< From 1, or 0 for none.
  std::FILE *output;        ///< Where to show these streams as they are written, or null.
  std::FILE *errors;
};

struct Outcome {
  Cycle cycles = 0;
  Stats stats;
  uint64_t simulatedInstructions = 0; ///< Outside the measured part too.
  bool hasOwnHandler = false;
  int status = 0;
  Transcript output;
  Transcript errors;
  std::optional<Trace> trace;
  std::string failure; ///< Why the run did not reach its end, or empty.
};

Outcome run(const Setup &setup, Input &input);

} // namespace nudge::sim

#endif
