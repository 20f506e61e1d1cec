// A scan or a loop with bounds checks tests a counter, but may leave by other ways. Most runs are
// short, so it cannot pay ahead for its whole count, and one more branch in each iteration slows it
// by up to a third. So its own test is given a nearer limit. That makes it a bounded loop, which
// touches the budget only if it lasts a whole round.
//
//   round:  limit = whichever comes first of last and position + trips * step
//   loop:   do body while (position < limit)
//           if (position < last) { probe; goto round }
//
// Rounds do not depend on the budget, so neither does the logical clock.
#include "rounds.h"

#include "probe.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace nudge {
namespace {

// The comparisons that must each be `GoesOn` for the condition to be.
void collectTests(Value *Condition, bool GoesOn, SmallVectorImpl<ICmpInst *> &Tests,
                  unsigned Depth = 3) {
  using namespace PatternMatch;
  Value *Left = nullptr;
  Value *Right = nullptr;
  if (auto *Compare = dyn_cast<ICmpInst>(Condition)) {
    Tests.push_back(Compare);
  } else if (Depth > 0 && (GoesOn ? match(Condition, m_LogicalAnd(m_Value(Left), m_Value(Right)))
                                  : match(Condition, m_LogicalOr(m_Value(Left), m_Value(Right))))) {
    collectTests(Left, GoesOn, Tests, Depth - 1);
    collectTests(Right, GoesOn, Tests, Depth - 1);
  }
}

// The predicate by which the loop goes on, with the position on its left.
CmpInst::Predicate goesOnWhile(const CounterTest &Test) {
  CmpInst::Predicate Written =
      Test.GoesOn ? Test.Compare->getPredicate() : Test.Compare->getInversePredicate();
  return Test.Side == 0 ? Written : CmpInst::getSwappedPredicate(Written);
}

bool canEndRound(const Loop &L, ScalarEvolution &SE, const CounterTest &Test) {
  // A limit that has wrapped only ends the round early.
  if (CmpInst::Predicate While = goesOnWhile(Test); While != CmpInst::ICMP_NE)
    return Test.Step > 0 ? ICmpInst::isLT(While) : ICmpInst::isGT(While);
  // The position must not step over its limit. With another stride, a count may be one of wraps.
  uint64_t Stride = std::abs(Test.Step);
  return Stride == 1 || (isPowerOf2_64(Stride) && L.getLatchCmpInst() == Test.Compare &&
                         !isa<SCEVCouldNotCompute>(SE.getExitCount(&L, L.getLoopLatch())));
}

std::optional<CounterTest> asCounterTest(const Loop &L, ScalarEvolution &SE, CounterTest Test,
                                         unsigned MostTrips) {
  ICmpInst &Compare = *Test.Compare;
  Test.Side = L.isLoopInvariant(Compare.getOperand(0));
  const auto *Moves = dyn_cast<SCEVAddRecExpr>(SE.getSCEV(Compare.getOperand(Test.Side)));
  if (!L.contains(&Compare) || !L.isLoopInvariant(Compare.getOperand(1 - Test.Side)) || !Moves ||
      Moves->getLoop() != &L)
    return std::nullopt;
  uint64_t Bits = SE.getTypeSizeInBits(Moves->getType());
  const auto *Step = dyn_cast<SCEVConstant>(Moves->getStepRecurrence(SE));
  if (Bits > 64 || !Step || !Step->getAPInt().isSignedIntN(16))
    return std::nullopt;
  Test.Step = Step->getAPInt().getSExtValue();
  if (!isIntN(Bits, Test.Step * MostTrips) || !canEndRound(L, SE, Test))
    return std::nullopt;
  for (PHINode &Phi : L.getHeader()->phis())
    if (Phi.getType() == Moves->getType())
      if (std::optional<APInt> Offset = SE.computeConstantDifference(Moves, SE.getSCEV(&Phi));
          Offset && Offset->isSignedIntN(32)) {
        Test.Counter = &Phi;
        Test.Offset = Offset->getSExtValue();
        return Test;
      }
  return std::nullopt;
}

Value *emitLimit(IRBuilderBase &B, const CounterTest &Test, unsigned Trips, Value *Counter) {
  CmpInst::Predicate While = goesOnWhile(Test);
  Value *Last = Test.Compare->getOperand(1 - Test.Side);
  Type *Integer = Last->getType()->isPointerTy() ? B.getInt64Ty() : Last->getType();
  auto Number = [&](int64_t N) {
    return ConstantInt::get(Integer, N, true, /*ImplicitTrunc=*/true);
  };
  auto Ahead = [&](int64_t N) {
    return Last->getType()->isPointerTy() ? B.CreatePtrAdd(Counter, Number(Test.Offset + N))
                                          : B.CreateAdd(Counter, Number(Test.Offset + N));
  };
  int64_t Span = Test.Step * (Trips - 1);
  Value *Farthest = Ahead(Span);
  if (While != CmpInst::ICMP_NE)
    return B.CreateSelect(B.CreateICmp(While, Farthest, Last), Farthest, Last);
  Value *From = B.CreateBitOrPointerCast(Ahead(0), Integer);
  Value *To = B.CreateBitOrPointerCast(Last, Integer);
  Value *Distance = Test.Step > 0 ? B.CreateSub(To, From) : B.CreateSub(From, To);
  return B.CreateSelect(B.CreateICmpUGT(Distance, Number(std::abs(Span))), Farthest, Last);
}

// Emits the latch's condition again, with `Limit` in the counter's test.
Value *repeatCondition(IRBuilderBase &B, Value *Condition, const CounterTest &Test, Value *Limit) {
  SmallVector<ICmpInst *> Tests;
  collectTests(Condition, Test.GoesOn, Tests);
  if (!is_contained(Tests, Test.Compare))
    return Condition;
  Instruction *Copy = cast<Instruction>(Condition)->clone();
  Copy->dropPoisonGeneratingFlags();
  if (Condition == Test.Compare)
    Copy->setOperand(1 - Test.Side, Limit);
  else
    for (Use &Operand : Copy->operands())
      Operand = repeatCondition(B, Operand, Test, Limit);
  return B.Insert(Copy);
}

} // namespace

std::optional<CounterTest> findCounterTest(const Loop &L, ScalarEvolution &SE, unsigned MostTrips) {
  BasicBlock *Latch = L.getLoopLatch();
  auto *Branch = Latch ? dyn_cast<BranchInst>(Latch->getTerminator()) : nullptr;
  if (!Branch || !L.isLoopExiting(Latch))
    return std::nullopt;
  bool GoesOn = L.contains(Branch->getSuccessor(0));
  SmallVector<ICmpInst *> Compares;
  collectTests(Branch->getCondition(), GoesOn, Compares);
  for (ICmpInst *Compare : Compares)
    if (auto Test = asCounterTest(L, SE, {.Compare = Compare, .GoesOn = GoesOn}, MostTrips))
      return Test;
  return std::nullopt;
}

void rewriteInRounds(const LoopPlan &Plan, const CounterTest &Test, ProbeEmitter &Probes) {
  const Loop &L = *Plan.L;
  BasicBlock *Header = L.getHeader();
  BasicBlock *Latch = L.getLoopLatch();
  auto *Branch = cast<BranchInst>(Latch->getTerminator());
  bool GoesOn = Test.GoesOn;
  BasicBlock *Exit = Branch->getSuccessor(GoesOn);

  SmallSetVector<BasicBlock *, 2> Entries(from_range, predecessors(Header));
  Entries.remove(Latch);
  BasicBlock *Before = SplitBlockPredecessors(Header, Entries.getArrayRef(), ".before");
  IRBuilder<> B(Header->getContext());
  B.SetCurrentDebugLocation(Branch->getDebugLoc());
  auto *Round = BasicBlock::Create(B.getContext(), "round", Header->getParent(), Header);
  auto *Again =
      BasicBlock::Create(B.getContext(), "round.again", Header->getParent(), Latch->getNextNode());
  auto *End = BasicBlock::Create(B.getContext(), "round.end", Header->getParent(), Again);

  Before->getTerminator()->setSuccessor(0, Round);
  B.SetInsertPoint(Round);
  for (PHINode &Phi : Header->phis()) {
    PHINode *AtStart = B.CreatePHI(Phi.getType(), 2);
    AtStart->addIncoming(Phi.getIncomingValueForBlock(Before), Before);
    AtStart->addIncoming(Phi.getIncomingValueForBlock(Latch), Again);
    Phi.setIncomingValueForBlock(Before, AtStart);
    Phi.replaceIncomingBlockWith(Before, Round);
  }
  Value *Limit = emitLimit(B, Test, Plan.MostTrips, Test.Counter->getIncomingValueForBlock(Round));
  B.CreateBr(Header);

  Value *Original = Branch->getCondition();
  B.SetInsertPoint(End);
  Value *Whole = repeatCondition(B, Original, Test, Test.Compare->getOperand(1 - Test.Side));
  MDBuilder Weights(B.getContext());
  if (GoesOn)
    B.CreateCondBr(Whole, Again, Exit, Weights.createUnlikelyBranchWeights());
  else
    B.CreateCondBr(Whole, Exit, Again, Weights.createLikelyBranchWeights());
  Exit->replacePhiUsesWith(Latch, End);

  B.SetInsertPoint(Branch);
  Branch->setCondition(repeatCondition(B, Original, Test, Limit));
  Branch->setSuccessor(GoesOn, End);
  RecursivelyDeleteTriviallyDeadInstructions(Original);

  B.SetInsertPoint(Again);
  Probes.insertBefore(B.CreateBr(Round), Plan.Charge);
}

} // namespace nudge
