// The work between one probe and the next: its bound, and its likely amount.
#ifndef NUDGE_COMPILER_PATHS_H
#define NUDGE_COMPILER_PATHS_H

#include "flow.h"

namespace llvm {
class BranchProbabilityInfo;
} // namespace llvm

namespace nudge {

/// The most work between two probes. That is under a microsecond, and since it counts the worst
/// side of every branch and callee, a real path is seldom near it.
inline constexpr unsigned LongestPath = 16384;

/// Adds probes until no path without one is longer than about LongestPath, and sets the head and
/// the tail of the function's cost. Every cycle must be cut or bounded already.
void cutLongPaths(Flow &Graph);

/// Has each probe pay for the work that is likely to follow it, and leaves the rest to the callers.
void assignCharges(Flow &Graph, const llvm::BranchProbabilityInfo &Chances);

} // namespace nudge

#endif
