// Copies of a loop's body. The loop must be innermost and in LCSSA form.
#ifndef NUDGE_COMPILER_COPY_H
#define NUDGE_COMPILER_COPY_H

#include "llvm/Transforms/Utils/ValueMapper.h"

namespace llvm {
class Loop;
} // namespace llvm

namespace nudge {

class ProbeEmitter;
struct LoopPlan;

/// Adds a copy that nothing enters yet. It loops back to its own header, and shares the exits.
void copyBody(const llvm::Loop &L, llvm::ValueToValueMapTy &Copy);

/// Chains the copies that the plan asks for, and probes the back edge of the last.
void rewriteCopied(const LoopPlan &Plan, ProbeEmitter &Probes);

} // namespace nudge

#endif
