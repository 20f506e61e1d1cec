// Tight loops that have a counter but may end early, and run in rounds. rounds.cpp shows the form.
#ifndef NUDGE_COMPILER_ROUNDS_H
#define NUDGE_COMPILER_ROUNDS_H

#include "loops.h"

namespace nudge {

class ProbeEmitter;

/// A test in the loop's latch that can end a round of up to `MostTrips` iterations.
std::optional<CounterTest> findCounterTest(const llvm::Loop &L, llvm::ScalarEvolution &SE,
                                           unsigned MostTrips);

/// Needs no analysis but the loop's list of blocks.
void rewriteInRounds(const LoopPlan &Plan, const CounterTest &Test, ProbeEmitter &Probes);

} // namespace nudge

#endif
