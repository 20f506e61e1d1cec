#include "rewrite.h"

#include "chunk.h"
#include "copy.h"
#include "knob.h"
#include "probe.h"
#include "promote.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;

namespace nudge {
namespace {

bool isReshaped(const LoopPlan &Loop) {
  return Loop.Kind == Shape::Copied || Loop.Kind == Shape::Chunked;
}

// Does all that needs the analyses, while they can still be kept valid. Edges that get a probe are
// given a block of their own, so that from here on each probe is known by an instruction.
struct Groundwork {
  std::vector<Instruction *> Sites;
  DenseMap<const LoopPlan *, ChunkBounds> Bounds;

  Groundwork(Function &F, FunctionAnalysisManager &Analyses, const Plan &P) {
    DominatorTree &Dominators = Analyses.getResult<DominatorTreeAnalysis>(F);
    LoopInfo &Loops = Analyses.getResult<LoopAnalysis>(F);
    bool Reshapes = any_of(P.Loops, isReshaped);
    for (const Probe &Site : P.Probes)
      Sites.push_back(Site.Before
                          ? Site.Before
                          : siteOnEdges(Site.From, Site.To, Reshapes ? &Dominators : nullptr,
                                        Reshapes ? &Loops : nullptr));
    if (!Reshapes)
      return;

    ScalarEvolution &SE = Analyses.getResult<ScalarEvolutionAnalysis>(F);
    SCEVExpander Expander(SE, "count", /*PreserveLCSSA=*/false);
    for (const LoopPlan &Loop : P.Loops)
      if (Loop.Kind == Shape::Chunked) {
        // A preheader that was there before may hold a probe, which must come first.
        BasicBlock *Before = Loop.L->getLoopPredecessor();
        SplitBlockPredecessors(Loop.L->getHeader(), {Before}, ".pay", &Dominators, &Loops);
        Bounds[&Loop] = expandBounds(Loop, Expander);
      }
    // The bounds of one loop may come from another, so they need a user before LCSSA is formed.
    for (const LoopPlan &Loop : P.Loops)
      if (auto It = Bounds.find(&Loop); It != Bounds.end())
        for (Value **Bound : {&It->second.First, &It->second.Last, &It->second.Price})
          if (isa<Instruction>(*Bound))
            *Bound = new FreezeInst(*Bound, "",
                                    Loop.L->getLoopPreheader()->getTerminator()->getIterator());
    Expander.clear();
    for (const LoopPlan &Loop : P.Loops)
      if (isReshaped(Loop))
        formLCSSA(*Loop.L, Dominators, &Loops, /*SE=*/nullptr);
  }
};

} // namespace

void rewriteFunction(Function &F, FunctionAnalysisManager &Analyses, const Plan &P) {
  ProbeEmitter Probes(F, Analyses.getResult<TargetIRAnalysis>(F));
  Groundwork Ready(F, Analyses, P);
  for (const LoopPlan &Loop : P.Loops) {
    if (Loop.Kind == Shape::Copied)
      rewriteCopied(Loop, Probes);
    else if (Loop.Kind == Shape::Chunked)
      rewriteChunked(Loop, Ready.Bounds[&Loop], Probes);
  }
  // From the last to the first, so that splitting a long block moves each instruction once.
  for (auto [Site, Planned] : reverse(zip_equal(Ready.Sites, P.Probes)))
    Probes.insertBefore(Site, Planned.Charge, Planned.InLoop);
  promoteBudget(F, P.Promoted);
  if (KNOB(PROF, 0) && !F.getEntryCount())
    F.setEntryCount(1000);
}

} // namespace nudge
