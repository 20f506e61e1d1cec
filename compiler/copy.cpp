#include "copy.h"

#include "loops.h"
#include "probe.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"

#include <deque>

using namespace llvm;

namespace nudge {
namespace {

template <typename T> T *mapped(const ValueToValueMapTy &Copy, T *Original) {
  Value *Found = Copy.lookup(Original);
  return Found ? cast<T>(Found) : Original;
}

// Adds a copy that nothing enters yet. It loops back to its own header, and shares the exits.
void copyBody(const Loop &L, ValueToValueMapTy &Copy) {
  Function &F = *L.getHeader()->getParent();
  auto Position = std::next(L.getBlocks().back()->getIterator());
  SmallVector<BasicBlock *, 4> Blocks;
  for (BasicBlock *BB : L.blocks()) {
    BasicBlock *New = CloneBasicBlock(BB, Copy, ".copy");
    F.insert(Position, New);
    Copy[BB] = New;
    Blocks.push_back(New);
  }
  remapInstructionsInBlocks(Blocks, Copy);
  // A noalias scope that is declared in the body holds for one iteration only.
  SmallVector<MDNode *> Scopes;
  identifyNoAliasScopesToClone(L.getBlocks(), Scopes);
  cloneAndAdaptNoAliasScopes(Scopes, Blocks, F.getContext(), "copy");

  for (BasicBlock *BB : L.blocks()) {
    for (PHINode &Phi : mapped(Copy, BB)->phis())
      Phi.removeIncomingValueIf(
          [&](unsigned I) { return !is_contained(Blocks, Phi.getIncomingBlock(I)); },
          /*DeletePHIIfEmpty=*/false);
    for (BasicBlock *Exit : successors(BB))
      if (!L.contains(Exit))
        for (PHINode &Phi : Exit->phis())
          Phi.addIncoming(mapped(Copy, Phi.getIncomingValueForBlock(BB)), mapped(Copy, BB));
  }
}

} // namespace

void rewriteCopied(const LoopPlan &Plan, ProbeEmitter &Probes) {
  const Loop &L = *Plan.L;
  BasicBlock *Header = L.getHeader();
  SmallSetVector<BasicBlock *, 2> Latches;
  for (BasicBlock *Source : predecessors(Header))
    if (L.contains(Source))
      Latches.insert(Source);

  // The original stands first, under a map that changes nothing.
  std::deque<ValueToValueMapTy> Copies(Plan.Copies);
  for (ValueToValueMapTy &Copy : drop_begin(Copies))
    copyBody(L, Copy);

  // Each header takes its values from the latches of the copy before it.
  for (PHINode &Phi : Header->phis()) {
    SmallVector<std::pair<Value *, BasicBlock *>, 2> Around;
    for (auto [Incoming, Source] : zip(Phi.incoming_values(), Phi.blocks()))
      if (Latches.contains(Source))
        Around.push_back({Incoming, Source});
    for (unsigned I = 0; I < Plan.Copies; I++) {
      const ValueToValueMapTy &Previous = Copies[(I + Plan.Copies - 1) % Plan.Copies];
      PHINode *Own = mapped(Copies[I], &Phi);
      Own->removeIncomingValueIf(
          [&](unsigned K) { return I > 0 || Latches.contains(Own->getIncomingBlock(K)); },
          /*DeletePHIIfEmpty=*/false);
      for (auto [Incoming, Latch] : Around)
        Own->addIncoming(mapped(Previous, Incoming), mapped(Previous, Latch));
    }
  }
  SmallVector<BasicBlock *, 2> LastLatches;
  for (BasicBlock *Latch : Latches) {
    for (unsigned I = 0; I < Plan.Copies; I++)
      mapped(Copies[I], Latch)
          ->getTerminator()
          ->replaceSuccessorWith(mapped(Copies[I], Header),
                                 mapped(Copies[(I + 1) % Plan.Copies], Header));
    LastLatches.push_back(mapped(Copies.back(), Latch));
  }
  for (const ValueToValueMapTy &Copy : drop_begin(Copies))
    if (BasicBlock *Next = mapped(Copy, Header); Next->getSinglePredecessor())
      FoldSingleEntryPHINodes(Next);

  Probes.insertBefore(siteOnEdges(LastLatches, Header), Plan.Charge);
}

} // namespace nudge
