#include "loops.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

#include <cmath>

using namespace llvm;

namespace nudge {
namespace {

// A probe is about three instructions. It is worth sparing a body that is smaller than this.
constexpr unsigned LargestChunked = 40;
// A body is copied until there are about this many instructions for each probe.
constexpr unsigned CopiedSize = 20;
constexpr unsigned MostCopies = 4;

bool definesLabel(const CallBase &Call) {
  const auto *Asm = dyn_cast<InlineAsm>(Call.getCalledOperand());
  return Asm && Asm->getAsmString().contains(':');
}

bool canReshape(const Loop &L) {
  const BasicBlock *Header = L.getHeader();
  auto IsPlain = [](const BasicBlock *B) {
    return isa<BranchInst, SwitchInst>(B->getTerminator());
  };
  return all_of(predecessors(Header), IsPlain) && all_of(L.blocks(), [&](const BasicBlock *B) {
           return IsPlain(B) && !B->hasAddressTaken() && none_of(*B, [](const Instruction &I) {
                    const auto *Call = dyn_cast<CallBase>(&I);
                    return I.getType()->isTokenTy() || isa<AllocaInst>(I) ||
                           (Call && (Call->cannotDuplicate() || Call->isConvergent() ||
                                     definesLabel(*Call)));
                  });
         });
}

// The vectorizer leaves a loop or two for the last few iterations. They start where a phi says that
// the main loop ended, or else at the beginning.
bool isRemainder(const Loop &L, ScalarEvolution &SE) {
  if (!getBooleanLoopAttribute(&L, "llvm.loop.isvectorized"))
    return false;
  bool IsScalar = none_of(*L.getHeader(), [](const Instruction &I) {
    return any_of(I.operands(), [](const Use &U) { return U->getType()->isVectorTy(); });
  });
  const SCEV *Repeats = SE.getBackedgeTakenCount(&L);
  return !isa<SCEVCouldNotCompute>(Repeats) && SCEVExprContains(Repeats, [&](const SCEV *S) {
    const auto *Leaf = dyn_cast<SCEVUnknown>(S);
    const auto *Phi = Leaf ? dyn_cast<PHINode>(Leaf->getValue()) : nullptr;
    return Phi && (IsScalar || Phi->getParent() == L.getLoopPredecessor());
  });
}

// Other exits would have to give back what was paid, so only those that never return are allowed.
bool leavesOnlyByLatch(const Loop &L) {
  SmallVector<Loop::Edge, 4> Exits;
  L.getExitEdges(Exits);
  return all_of(Exits, [&](const Loop::Edge &Exit) {
    return Exit.first == L.getLoopLatch() || isa<UnreachableInst>(Exit.second->getTerminator());
  });
}

std::optional<Count> findCount(Loop &L, ScalarEvolution &SE) {
  BasicBlock *Latch = L.getLoopLatch();
  ICmpInst *Compare = Latch ? L.getLatchCmpInst() : nullptr;
  BasicBlock *Before = L.getLoopPredecessor();
  if (!Compare || !Before || !L.isLoopExiting(Latch) || !leavesOnlyByLatch(L))
    return std::nullopt;
  const SCEV *Repeats = SE.getExitCount(&L, Latch);
  if (isa<SCEVCouldNotCompute>(Repeats))
    return std::nullopt;
  // Working out the count must cost less than the probes that it saves in a short run.
  if (SCEVExprContains(Repeats, [](const SCEV *S) {
        const auto *Divide = dyn_cast<SCEVUDivExpr>(S);
        return Divide && !isa<SCEVConstant>(Divide->getRHS());
      }))
    return std::nullopt;
  SCEVExpander Expander(SE, "count");
  for (Value *Position : Compare->operands()) {
    const auto *Moves = dyn_cast<SCEVAddRecExpr>(SE.getSCEV(Position));
    if (!Moves || Moves->getLoop() != &L || SE.getTypeSizeInBits(Moves->getType()) > 64 ||
        SE.getTypeSizeInBits(Moves->getType()) != SE.getTypeSizeInBits(Repeats->getType()))
      continue;
    const auto *Step = dyn_cast<SCEVConstant>(Moves->getStepRecurrence(SE));
    if (!Step || !Step->getAPInt().isSignedIntN(24))
      continue;
    // An equality can stand for the exit test only if the position takes no value twice.
    if (!Compare->isEquality() && !Moves->hasNoSelfWrap() && !Step->getAPInt().abs().isOne())
      continue;
    if (Compare->isEquality() && !L.isLoopInvariant(Compare->getOperand(0)) &&
        !L.isLoopInvariant(Compare->getOperand(1)))
      continue;
    if (Expander.isSafeToExpandAt(Repeats, Before->getTerminator()) &&
        Expander.isSafeToExpandAt(Moves->getStart(), Before->getTerminator()))
      return Count{Position, Step->getAPInt().getSExtValue(), Repeats};
  }
  return std::nullopt;
}

} // namespace

LoopPlan planLoop(Loop &L, const LoopBody &Body, ScalarEvolution &SE) {
  LoopPlan Plan{.L = &L, .MostWork = Body.MostWork};
  if (Body.HasProbes)
    return Plan;
  uint64_t MostTrips = SE.getSmallConstantMaxTripCount(&L);
  if (MostTrips && MostTrips * Body.MostWork <= LongestPath) {
    Plan.Kind = Shape::Bounded;
    Plan.MostTrips = MostTrips;
    Plan.LikelyTrips = static_cast<float>(MostTrips);
    if (!SE.getSmallConstantTripCount(&L))
      Plan.LikelyTrips = std::min(Plan.LikelyTrips, 2 * std::sqrt(Plan.LikelyTrips) - 1);
    return Plan;
  }

  const Function &F = *L.getHeader()->getParent();
  if (!L.isInnermost() || Body.HasCalls || F.hasOptNone() || F.hasMinSize() || !canReshape(L))
    return Plan;
  bool Remainder = isRemainder(L, SE);
  if (Body.Size <= LargestChunked && !Remainder)
    if (std::optional<Count> Counted = findCount(L, SE)) {
      Plan.Kind = Shape::Chunked;
      Plan.Counted = *Counted;
      return Plan;
    }
  if (F.hasOptSize() || (Remainder && L.isOutermost()))
    return Plan;
  Plan.Copies = std::clamp<unsigned>(CopiedSize / std::max(Body.Size, 1U), 1, MostCopies);
  if (Plan.Copies > 1)
    Plan.Kind = Shape::Copied;
  return Plan;
}

} // namespace nudge
