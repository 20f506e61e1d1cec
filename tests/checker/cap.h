// Bounds a loop whose limit is the nearer of two places, one of them a fixed way from its start.
#ifndef NUDGE_CHECKER_CAP_H
#define NUDGE_CHECKER_CAP_H

#include <llvm/Analysis/ScalarEvolution.h>

namespace checker {

// How often the header can run in a row, or zero if the loop has no such limit.
uint64_t cappedTrips(const llvm::Loop &L, const llvm::DominatorTree &Dominators,
                     llvm::ScalarEvolution &Evolution);

} // namespace checker

#endif
