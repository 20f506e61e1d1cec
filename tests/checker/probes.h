// Finds the probes of a function by what its instructions do to the budget.
#ifndef NUDGE_CHECKER_PROBES_H
#define NUDGE_CHECKER_PROBES_H

#include "price.h"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/Dominators.h>

namespace checker {

class Probes {
public:
  // Changes the function: it takes out the slow paths, which hide loops' guards from SCEV.
  Probes(llvm::Function &F, llvm::TargetLibraryInfo &Library);

  // Whether the instruction is the store of a charge that is tested, and calls the stub if need be.
  bool isProbe(const llvm::Instruction &I) const { return Whole.contains(&I); }
  // Whether each iteration of the loop that the block heads has been paid for within the budget.
  bool headsPaidLoop(const llvm::BasicBlock &Block) const { return Paid.contains(&Block); }
  // Whether the function may lose a charge, or give back more than it was charged.
  bool raisesBudget() const { return Raises; }

  const llvm::LoopInfo &loops() const { return Loops; }
  // How often the header can run in a row, or zero if no bound is known.
  uint64_t mostTrips(const llvm::Loop &L);

private:
  llvm::Function &takeOutSlowPaths(llvm::Function &F);
  bool isPaid(const llvm::Loop &L);
  bool pays(llvm::BasicBlock &From, const llvm::Loop &L, Course Ahead);
  const llvm::SCEV *withoutPosition(const Course &Ahead, const llvm::Loop &L,
                                    const llvm::LoadInst &Budget);
  bool isAccountedFor(const llvm::StoreInst &Store);

  bool Raises = false;
  llvm::SmallPtrSet<const llvm::Instruction *, 16> Whole;
  llvm::SmallPtrSet<const llvm::BasicBlock *, 4> Refilled; // They start with a budget of 0 or more.
  llvm::SmallPtrSet<const llvm::BasicBlock *, 4> Paid;
  llvm::SmallPtrSet<const llvm::StoreInst *, 4> Payments;
  llvm::DominatorTree Dominators;
  llvm::LoopInfo Loops;
  llvm::AssumptionCache Assumptions;
  llvm::ScalarEvolution Evolution;
};

} // namespace checker

#endif
