// A function as the planner sees it: blocks of costed steps, and the probes chosen so far.
#ifndef NUDGE_COMPILER_FLOW_H
#define NUDGE_COMPILER_FLOW_H

#include "plan.h"

namespace nudge {

struct Step {
  llvm::Instruction *I;
  Cost C;
  std::optional<unsigned> ProbeBefore; ///< An index into the plan's probes.

  /// Whether each path that goes on from this step has met a probe in it. An exception may leave a
  /// callee before its probe.
  bool alwaysProbes() const { return C.AlwaysProbes && !I->isTerminator(); }
};

struct Block {
  llvm::BasicBlock *BB = nullptr;
  unsigned Order = 0;
  std::vector<Step> Steps;
  llvm::SmallPtrSet<const llvm::BasicBlock *, 2> ProbedEdges; ///< By where they lead.
  LoopPlan *Innermost = nullptr;

  /// The loop whose header this is, if any.
  LoopPlan *headOf() const;
};

inline bool is(const LoopPlan *Loop, Shape Kind) {
  return Loop && Loop->Kind == Kind;
}

/// Whether the code generator may turn the call into a jump, which a probe after it would prevent.
bool isTailCall(const llvm::Instruction &I);

class Flow {
public:
  Flow(llvm::Function &F, const llvm::TargetTransformInfo &TTI, const FunctionCosts &Callees);

  /// The reachable blocks, in reverse postorder.
  llvm::MutableArrayRef<Block> blocks() { return Blocks; }
  Block &at(const llvm::BasicBlock *BB) { return Blocks[Order.at(BB)]; }

  /// The reachable predecessors that satisfy `Keep`, each once.
  llvm::SmallVector<Block *> sources(const Block &To, llvm::function_ref<bool(Block &)> Keep);

  /// Every cycle has an edge that retreats.
  static bool retreats(const Block &From, const Block &To) { return To.Order <= From.Order; }
  static bool hasProbe(const Block &From, const Block &To);

  void probeBefore(Block &B, Step &S, Reason Why);
  void probeAfter(Block &B, Step &S, Reason Why);
  void probeEdges(llvm::ArrayRef<Block *> From, Block &To, Reason Why);

  /// Like probeEdges, for the back edges of an interpreter. It adds nothing to the path they share.
  void probeDispatch(llvm::ArrayRef<Block *> From, Block &To, Reason Why);

  /// Visits each step that a path from `Start` reaches without a probe, and without leaving
  /// `Within` if that is set. Returns the blocks that such a path runs through to their end.
  llvm::SmallPtrSet<const Block *, 16>
  findExposed(Block &Start, const llvm::Loop *Within, bool TrustCallees,
              llvm::function_ref<void(Block &, Step &)> Visit = nullptr);

  Plan Result;

private:
  void addToEdges(llvm::ArrayRef<Block *> From, Block &To, Reason Why, bool Spread);

  std::vector<Block> Blocks;
  llvm::DenseMap<const llvm::BasicBlock *, unsigned> Order;
};

} // namespace nudge

#endif
