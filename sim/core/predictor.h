// Branch prediction: TAGE for directions, a table by history for indirect targets, and a return
// stack. The targets of direct branches are always known.
#ifndef NUDGE_SIM_CORE_PREDICTOR_H
#define NUDGE_SIM_CORE_PREDICTOR_H

#include "isa/instruction.h"

namespace nudge::sim {

class Predictor {
public:
  /// What is needed to undo a follow(), and to train later.
  struct Trail {
    uint64_t history;
    uint64_t displaced;
    uint64_t depth;
  };

  Predictor(uint64_t flipsPerMille, uint64_t seed) : flipsPerMille(flipsPerMille), random(seed) {}

  uint64_t predict(const Instruction &branch);

  /// Notes that fetch goes on at `target`. A call or a delivery will come back to `link`.
  Trail follow(const Instruction &branch, uint64_t target, uint64_t link);

  /// The latest follow() must be undone first.
  void undo(const Trail &trail);

  void train(const Instruction &branch, const Trail &trail, uint64_t target);

private:
  struct Counter {
    uint16_t tag = 0;
    int8_t bias = 0; // Taken if not negative.
    bool useful = false;
  };
  struct Target {
    uint64_t pc = 0;
    uint64_t target = 0;
  };
  static constexpr std::array<unsigned, 5> historyBits{0, 6, 14, 30, 64};
  static constexpr size_t tableSize = 2048;
  using Candidates = std::array<std::pair<Counter *, uint16_t>, historyBits.size()>;

  Candidates candidates(uint64_t pc, uint64_t path);
  static size_t longestMatch(const Candidates &found, size_t below);
  void trainDirection(uint64_t pc, uint64_t path, bool taken);
  Target &targetFor(uint64_t pc, uint64_t path);

  uint64_t flipsPerMille;
  Random random;
  uint64_t history = 0;
  uint64_t depth = 0;
  Ring<uint64_t> returns{32};
  Ring<Target> targets{2 * tableSize};
  std::array<std::array<Counter, tableSize>, historyBits.size()> tables{};
};

} // namespace nudge::sim

#endif
