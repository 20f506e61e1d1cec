// Keeps the budget in a register through a loop that has no calls.
#ifndef NUDGE_COMPILER_PROMOTE_H
#define NUDGE_COMPILER_PROMOTE_H

#include "llvm/ADT/ArrayRef.h"

namespace llvm {
class BasicBlock;
class Function;
} // namespace llvm

namespace nudge {

/// Runs after the probes are in. The loops, given by their headers, must not contain each other.
void promoteBudget(llvm::Function &F, llvm::ArrayRef<llvm::BasicBlock *> Headers);

} // namespace nudge

#endif
