// Chooses how a loop is kept from running long without a probe.
#ifndef NUDGE_COMPILER_LOOPS_H
#define NUDGE_COMPILER_LOOPS_H

#include <cstdint>

namespace llvm {
class BasicBlock;
class Loop;
class ScalarEvolution;
class Value;
} // namespace llvm

namespace nudge {

enum class Shape : uint8_t {
  Bounded, ///< Proven short. The probe before it pays.
  Covered, ///< Each iteration meets the probe of a callee or of an inner loop.
  Probed,  ///< A probe on the back edge, so that a loop that runs once pays nothing.
  Copied,  ///< The body stands several times, and only the last back edge has a probe.
  Chunked, ///< Counted. It is paid for as it starts, and cut short where the budget ends.
};

/// A loop that ends after the iteration in which `Position`, moving by `Step`, equals `Last`.
struct Count {
  llvm::Value *Position = nullptr;
  llvm::Value *Last = nullptr;
  int64_t Step = 0;
};

struct LoopPlan {
  llvm::Loop *L = nullptr;
  const LoopPlan *Outer = nullptr;
  Shape Kind = Shape::Probed;
  uint64_t MostWork = 0;  ///< In one iteration, as if every block ran.
  unsigned Copies = 1;    ///< Copied: how many times the body stands.
  unsigned MostTrips = 1; ///< Bounded: the bound.
  float LikelyTrips = 1;  ///< Bounded: what is charged for.
  Count Counted = {};     ///< Chunked.
  uint64_t Charge = 0;    ///< Copied: for all the copies. Chunked: for an iteration.
  uint64_t After = 0;     ///< Chunked: for the work from its end to the next probe.
};

/// What the planner has added up for one iteration.
struct LoopBody {
  unsigned Size = 0;
  uint64_t MostWork = 1;
  bool MayReshape = true;
  bool HasCalls = false;
  bool HasProbes = false; ///< Or needs some, as a loop inside that is not bounded does.
};

/// Whether the block ends in a branch or a switch, whose edges can be split and redirected.
bool hasPlainEdges(const llvm::BasicBlock *BB);

/// Never chooses Shape::Covered, which depends on the rest of the plan.
LoopPlan planLoop(llvm::Loop &L, const LoopBody &Body, llvm::ScalarEvolution &SE);

} // namespace nudge

#endif
