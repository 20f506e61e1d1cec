// Chooses how a loop is kept from running long without a probe.
#ifndef NUDGE_COMPILER_LOOPS_H
#define NUDGE_COMPILER_LOOPS_H

#include <cstdint>
#include <optional>

namespace llvm {
class BasicBlock;
class Function;
class ICmpInst;
class Loop;
class PHINode;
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

/// A comparison that can end a loop. Its operand `Side` is `Counter + Offset`, and moves by `Step`.
struct CounterTest {
  llvm::ICmpInst *Compare = nullptr;
  bool GoesOn = false; ///< The value of the latch's condition that keeps to the loop.
  unsigned Side = 0;
  llvm::PHINode *Counter = nullptr;
  int64_t Offset = 0;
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
  /// Bounded: set if the bound is that of a round, after which comes a probe.
  std::optional<CounterTest> Rounds = std::nullopt;
  uint64_t Charge = 0; ///< For all the copies, for a round, or for an iteration of a chunk.
  uint64_t After = 0;  ///< Chunked: for the work from its end to the next probe.
};

/// What the planner has added up for one iteration.
struct LoopBody {
  bool CallsProbes = false; ///< A callee is known to have a probe, which may serve for the loop.
  unsigned Size = 0;
  uint64_t MostWork = 1;
  bool MayReshape = true;
  bool HasCalls = false;
  bool HasProbes = false; ///< Or needs some, as a loop inside that is not bounded does.
};

/// Whether the block ends in a branch or a switch, whose edges can be split and redirected.
bool hasPlainEdges(const llvm::BasicBlock *BB);

/// Strength reduction turns a test of two pointers into one of a countdown, cast to a pointer,
/// against null. That hides the count, so this drops the cast.
void exposeCountdowns(llvm::Function &F);

/// Never chooses Shape::Covered, which depends on the rest of the plan.
LoopPlan planLoop(llvm::Loop &L, const LoopBody &Body, llvm::ScalarEvolution &SE);

} // namespace nudge

#endif
