// Holds interrupts off where probed code runs under a lock that the program cannot see.
#ifndef NUDGE_COMPILER_HOLDS_H
#define NUDGE_COMPILER_HOLDS_H

#include "llvm/ADT/SetVector.h"

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace nudge {

/// The module's definitions of malloc, operator new and their kin, under whatever name.
llvm::SetVector<llvm::Function *> allocatorEntries(llvm::Module &M);

/// Keeps any handler from starting while `F` runs.
void holdThroughout(llvm::Function &F);

/// Covers allocators, a library's constructors, vfork, and jumps out of any held scope.
void insertHolds(llvm::Module &M);

} // namespace nudge

#endif
