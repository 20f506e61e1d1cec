// Tells where a plan puts probes, and why.
#ifndef NUDGE_COMPILER_REPORT_H
#define NUDGE_COMPILER_REPORT_H

#include "plan.h"

namespace nudge {

/// For -Rpass=nudge and optimization records.
void emitRemarks(llvm::Function &F, const Plan &P);

/// For `opt -passes='print<nudge>'`.
void printPlan(llvm::raw_ostream &Out, const llvm::Function &F, const Plan &P);

} // namespace nudge

#endif
