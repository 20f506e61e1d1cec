#include "flow.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace nudge {
namespace {

// The code generator duplicates a block of up to about this size if it ends in an indirect branch.
constexpr size_t LargestDuplicated = 20;

bool endsInIndirectBranch(const Block *B) {
  return isa<IndirectBrInst>(B->BB->getTerminator());
}

const Instruction *skipMarkers(const Instruction *I) {
  while (isa<PHINode>(I) || I->isLifetimeStartOrEnd())
    I = I->getNextNode();
  return I;
}

// Mutual recursion may count on those jumps to keep its stack small.
bool followsTailCall(const Block &B, const Step &S) {
  auto HasTailCall = [](const BasicBlock *BB) { return any_of(*BB, isTailCall); };
  return isa<ReturnInst, BranchInst>(skipMarkers(S.I)) &&
         (HasTailCall(B.BB) || (isa<ReturnInst>(skipMarkers(&B.BB->front())) &&
                                any_of(predecessors(B.BB), HasTailCall)));
}

} // namespace

bool isTailCall(const Instruction &I) {
  const auto *Call = dyn_cast<CallInst>(&I);
  if (!Call || !Call->isTailCall() || isa<IntrinsicInst>(Call))
    return false;
  const Instruction *Next = skipMarkers(Call->getNextNode());
  if (isa<BranchInst>(Next) && Next->getNumSuccessors() == 1)
    Next = skipMarkers(&Next->getSuccessor(0)->front());
  const auto *Return = dyn_cast<ReturnInst>(Next);
  const Value *Result = Return ? Return->getReturnValue() : nullptr;
  return Return && (!Result || Result == Call || isa<PHINode>(Result));
}

LoopPlan *Block::headOf() const {
  return Innermost && Innermost->L->getHeader() == BB ? Innermost : nullptr;
}

Flow::Flow(Function &F, const TargetTransformInfo &TTI, const FunctionCosts &Callees) {
  for (BasicBlock *BB : ReversePostOrderTraversal<Function *>(&F)) {
    Block &B = Blocks.emplace_back();
    B.BB = BB;
    B.Order = Order[BB] = Blocks.size() - 1;
    for (Instruction &I : make_range(BB->getFirstInsertionPt(), BB->end()))
      B.Steps.push_back({&I, costOf(I, TTI, Callees), std::nullopt});
  }
}

SmallVector<Block *> Flow::sources(const Block &To, function_ref<bool(Block &)> Keep) {
  SmallVector<Block *> Found;
  for (const BasicBlock *BB : predecessors(To.BB))
    if (Order.contains(BB) && Keep(at(BB)))
      Found.push_back(&at(BB));
  sort(Found); // By their place in Blocks, so the result does not depend on the order of uses.
  Found.erase(unique(Found), Found.end());
  return Found;
}

bool Flow::hasProbe(const Block &From, const Block &To) {
  return From.ProbedEdges.contains(To.BB) || is(To.headOf(), Shape::Chunked) ||
         (is(To.headOf(), Shape::Copied) && retreats(From, To));
}

void Flow::probeBefore(Block &B, Step &S, Reason Why) {
  if (Why == Reason::LongPath && followsTailCall(B, S))
    return;
  // Nothing may stand between a musttail call and its return.
  Step *Site = &S;
  if (const CallInst *Tail = B.BB->getTerminatingMustTailCall(); Tail && Tail->comesBefore(S.I))
    Site = &*find_if(B.Steps, [&](const Step &Other) { return Other.I == Tail; });
  if (Site->ProbeBefore)
    return;
  Site->ProbeBefore = Result.Probes.size();
  Result.Probes.push_back({.Why = Why, .Before = Site->I});
}

void Flow::probeAfter(Block &B, Step &S, Reason Why) {
  if (auto *Invoke = dyn_cast<InvokeInst>(S.I))
    probeEdges({&B}, at(Invoke->getNormalDest()), Why);
  else if (!S.I->isTerminator())
    probeBefore(B, *std::next(&S), Why);
}

void Flow::probeEdges(ArrayRef<Block *> From, Block &To, Reason Why) {
  addToEdges(From, To, Why, /*Spread=*/false);
}

// An operation ends in a jump to the dispatch, or in a copy of it that the code generator makes. A
// probe of its own takes the place of that jump, and leaves the dispatch small enough to copy. The
// optimizer has often merged the operations' ends into a block that fetches, so look through that.
void Flow::probeDispatch(ArrayRef<Block *> From, Block &To, Reason Why) {
  SmallVector<Block *> Direct;
  for (Block *Source : From) {
    SmallVector<Block *> Earlier = sources(*Source, [](Block &) { return true; });
    if (Source->BB->getSingleSuccessor() && Earlier.size() > 1 &&
        Source->Steps.size() <= LargestDuplicated && none_of(Earlier, endsInIndirectBranch) &&
        none_of(Source->Steps, [](const Step &S) { return S.C.IsCall; }))
      addToEdges(Earlier, *Source, Why, /*Spread=*/true);
    else
      Direct.push_back(Source);
  }
  addToEdges(Direct, To, Why, /*Spread=*/true);
}

void Flow::addToEdges(ArrayRef<Block *> From, Block &To, Reason Why, bool Spread) {
  Probe Shared{.Why = Why, .To = To.BB, .Spread = Spread};
  for (Block *Source : From) {
    if (To.BB->isEHPad() || isa<IndirectBrInst, CallBrInst>(Source->BB->getTerminator()))
      probeBefore(*Source, Source->Steps.back(), Why); // The edge cannot be split.
    else if (Source->ProbedEdges.insert(To.BB).second)
      Shared.From.push_back(Source->BB);
  }
  if (!Shared.From.empty())
    Result.Probes.push_back(std::move(Shared));
}

SmallPtrSet<const Block *, 16> Flow::findExposed(Block &Start, const Loop *Within,
                                                 bool TrustCallees,
                                                 function_ref<void(Block &, Step &)> Visit) {
  SmallPtrSet<const Block *, 16> Exposed;
  SmallPtrSet<const Block *, 16> Seen = {&Start};
  for (SmallVector<Block *> Work = {&Start}; !Work.empty();) {
    Block &B = *Work.pop_back_val();
    auto Stop = find_if(B.Steps, [&](Step &S) {
      if (!S.ProbeBefore && Visit)
        Visit(B, S);
      return S.ProbeBefore || (TrustCallees && S.alwaysProbes());
    });
    if (Stop != B.Steps.end())
      continue;
    Exposed.insert(&B);
    for (const BasicBlock *Next : successors(B.BB))
      if ((!Within || Within->contains(Next)) && !hasProbe(B, at(Next)) &&
          Seen.insert(&at(Next)).second)
        Work.push_back(&at(Next));
  }
  return Exposed;
}

} // namespace nudge
