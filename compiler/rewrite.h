// Carries out a plan.
#ifndef NUDGE_COMPILER_REWRITE_H
#define NUDGE_COMPILER_REWRITE_H

#include "plan.h"

namespace nudge {

/// Leaves the function's analyses invalid, and the plan with them.
void rewriteFunction(llvm::Function &F, llvm::FunctionAnalysisManager &Analyses, const Plan &P);

} // namespace nudge

#endif
