// A counted loop pays for all of its iterations as it starts, and its body has no probe. If the
// budget does not cover them, the loop is told to stop where the budget ends. So a short run costs
// one probe, and a long one is broken once for each clock read.
//
//   preheader:  budget -= price                      price = (repeats + 1) * charge + after
//               if (budget < 0) { budget += price - after; goto cut with position = first }
//               limit = last
//   loop:       do body while (position != limit)
//               if (limit == last) goto exit
//   cut:        if (budget < 0) call the stub
//               n = min((last - position) / step, budget / charge)
//               budget -= (n + 1) * charge
//               limit = position + n * step; goto loop
//
// If the position does nothing but count to zero, the loop keeps its test against zero, which is
// free, and a chunk starts from `position - limit`.
//
// In `cut`, the position is that of the next iteration. The logical clock moves as if each
// iteration had a probe, wherever the cuts fall.
#include "chunk.h"

#include "loops.h"
#include "probe.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;

namespace nudge {
namespace {

// No budget that stands for a deadline covers this many iterations, so a count may be capped at it,
// and its price cannot overflow.
constexpr uint64_t MostRepeats = uint64_t{1} << 48;

// An access that moves with each iteration would leave the address space long before MostRepeats.
bool walksMemory(const Loop &L, ScalarEvolution &SE) {
  return L.getExitingBlock() && any_of(*L.getHeader(), [&](Instruction &I) {
           Value *Pointer = getLoadStorePointerOperand(&I);
           const auto *Moves = Pointer ? dyn_cast<SCEVAddRecExpr>(SE.getSCEV(Pointer)) : nullptr;
           return Moves && Moves->getLoop() == &L && isa<SCEVConstant>(Moves->getOperand(1)) &&
                  Moves->isAffine();
         });
}

Value *advance(IRBuilderBase &B, Value *Position, Value *Distance) {
  if (Position->getType()->isPointerTy())
    return B.CreatePtrAdd(Position, Distance);
  return B.CreateAdd(Position, B.CreateTrunc(Distance, Position->getType()));
}

Value *distance(IRBuilderBase &B, Value *From, Value *To) {
  if (From->getType()->isPointerTy())
    return B.CreateSub(B.CreatePtrToInt(To, B.getInt64Ty()),
                       B.CreatePtrToInt(From, B.getInt64Ty()));
  return B.CreateZExt(B.CreateSub(To, From), B.getInt64Ty());
}

// The phi of a position that counts to zero, and has no other use.
PHINode *findCountdown(const Loop &L, Value *Position, Value *Last) {
  using namespace PatternMatch;
  Value *Before = nullptr;
  if (!match(Last, m_Zero()) || !match(Position, m_Add(m_OneUse(m_Value(Before)), m_Constant())) ||
      !Position->hasNUses(2) || !L.getLatchCmpInst()->hasOneUse())
    return nullptr;
  auto *Phi = dyn_cast<PHINode>(Before);
  return Phi && Phi->getParent() == L.getHeader() &&
                 Phi->getIncomingValueForBlock(L.getLoopLatch()) == Position
             ? Phi
             : nullptr;
}

// Emits `cut`, from its test of the budget on, and returns the limit.
Value *emitCut(IRBuilderBase &B, const LoopPlan &Plan, Value *Position, Value *Last,
               ProbeEmitter &Probes) {
  int64_t Step = Plan.Counted.Step;
  Value *Charge = B.getInt64(Plan.Charge);
  Probes.test(B, Budget.load(B));
  Value *Distance = Step > 0 ? distance(B, Position, Last) : distance(B, Last, Position);
  Value *Wanted = B.CreateUDiv(Distance, B.getInt64(std::abs(Step)));
  Value *Left = Budget.load(B);
  Value *Repeats = B.CreateBinaryIntrinsic(Intrinsic::umin, Wanted, B.CreateUDiv(Left, Charge));
  Budget.store(B, B.CreateSub(Left, B.CreateMul(B.CreateAdd(Repeats, B.getInt64(1)), Charge)));
  return advance(B, Position, B.CreateMul(Repeats, B.getInt64(Step)));
}

} // namespace

ChunkBounds expandBounds(const LoopPlan &Plan, SCEVExpander &Expander) {
  ScalarEvolution &SE = *Expander.getSE();
  const Loop &L = *Plan.L;
  const Count &Counted = Plan.Counted;
  Type *Int64 = Type::getInt64Ty(SE.getContext());
  auto Expand = [&](const SCEV *S) {
    return Expander.expandCodeFor(S, S->getType(), L.getLoopPreheader()->getTerminator());
  };
  const auto *Moves = cast<SCEVAddRecExpr>(SE.getSCEV(Counted.Position));
  const SCEV *Repeats = SE.getExitCount(&L, L.getLoopLatch());

  ChunkBounds Bounds{.First = Expand(Moves->getStart()), .Last = Counted.Last, .Price = nullptr};
  Repeats = SE.getNoopOrZeroExtend(Repeats, Int64);
  uint64_t Charge = Plan.Charge;
  uint64_t Stride = std::abs(Counted.Step);
  const SCEV *Price = nullptr;
  if (SE.getUnsignedRangeMax(Repeats).ugt(MostRepeats) && !walksMemory(L, SE)) {
    Repeats = SE.getUMinExpr(Repeats, SE.getConstant(Int64, MostRepeats));
  } else if (isPowerOf2_64(Stride) && SE.getTypeSizeInBits(Moves->getType()) == 64) {
    // The distance is at hand, or nearly, and the count would take a division to get from it.
    auto AsInteger = [&](const SCEV *S) {
      return S->getType()->isPointerTy() ? SE.getPtrToIntExpr(S, Int64) : S;
    };
    const SCEV *From = AsInteger(Moves->getStart());
    const SCEV *To = AsInteger(SE.getUnknown(Bounds.Last));
    if (Counted.Step < 0)
      std::swap(From, To);
    const SCEV *Span = SE.getAddExpr(SE.getMinusSCEV(To, From), SE.getConstant(Int64, Stride));
    Price = Charge >= Stride ? SE.getMulExpr(Span, SE.getConstant(Int64, Charge / Stride))
                             : SE.getUDivExpr(Span, SE.getConstant(Int64, Stride / Charge));
  }
  if (!Price)
    Price = SE.getMulExpr(SE.getAddExpr(Repeats, SE.getOne(Int64)), SE.getConstant(Int64, Charge));
  Bounds.Price = Expand(SE.getAddExpr(Price, SE.getConstant(Int64, Plan.After)));

  // A bound may come from an earlier loop, and needs a user here when that one is put in LCSSA
  // form.
  for (Value **Bound : {&Bounds.First, &Bounds.Last, &Bounds.Price})
    if (isa<Instruction>(*Bound))
      *Bound = new FreezeInst(*Bound, "", L.getLoopPreheader()->getTerminator()->getIterator());
  return Bounds;
}

void rewriteChunked(const LoopPlan &Plan, const ChunkBounds &Bounds, ProbeEmitter &Probes) {
  const Loop &L = *Plan.L;
  BasicBlock *Preheader = L.getLoopPreheader();
  BasicBlock *Header = L.getHeader();
  BasicBlock *Latch = L.getLoopLatch();
  Value *Position = Plan.Counted.Position;
  PHINode *Countdown = findCountdown(L, Position, Bounds.Last);
  auto *Test = cast<BranchInst>(Latch->getTerminator());
  if (Test->getSuccessor(0) == Header)
    Test->swapSuccessors();
  BasicBlock *Exit = Test->getSuccessor(0);

  IRBuilder<> B(Header->getContext());
  MDNode *Unlikely = MDBuilder(B.getContext()).createUnlikelyBranchWeights();
  auto NewBlock = [&](const char *Name, BasicBlock *Before) {
    return BasicBlock::Create(B.getContext(), Name, Header->getParent(), Before);
  };
  BasicBlock *Start = NewBlock("chunk.start", Header);
  BasicBlock *Cut = NewBlock("chunk.cut", Latch->getNextNode());
  BasicBlock *Again = NewBlock("chunk.again", Cut);
  BasicBlock *Refund = NewBlock("chunk.refund", Again);
  BasicBlock *End = NewBlock("chunk.end", Refund);

  B.SetCurrentDebugLocation(Test->getDebugLoc());
  Preheader->getTerminator()->eraseFromParent();
  B.SetInsertPoint(Preheader);
  B.CreateCondBr(B.CreateIsNeg(ProbeEmitter::charge(B, Bounds.Price)), Refund, Start, Unlikely);
  B.SetInsertPoint(Refund);
  ProbeEmitter::charge(B, B.CreateSub(B.getInt64(Plan.After), Bounds.Price));
  B.CreateBr(Cut);

  B.SetInsertPoint(Start);
  PHINode *Limit = B.CreatePHI(Position->getType(), 2, "limit");
  B.CreateBr(Header);

  B.SetInsertPoint(Test);
  auto *OldCondition = cast<Instruction>(Test->getCondition());
  Test->setCondition(B.CreateICmpEQ(Position, Countdown ? Bounds.Last : Limit));
  if (OldCondition->use_empty())
    OldCondition->eraseFromParent();
  Test->setSuccessor(0, End);
  Exit->replacePhiUsesWith(Latch, End);
  B.SetInsertPoint(End);
  B.CreateCondBr(B.CreateICmpNE(Limit, Bounds.Last), Again, Exit, Unlikely);
  B.SetInsertPoint(Again);
  Value *Following = advance(B, Limit, B.getInt64(Plan.Counted.Step));
  B.CreateBr(Cut);

  // What the loop carries from one iteration to the next, it now also carries through `cut`.
  B.SetInsertPoint(Cut);
  auto Merge = [&](Value *AtFirst, Value *AtLimit) {
    PHINode *Phi = B.CreatePHI(AtFirst->getType(), 2);
    Phi->addIncoming(AtFirst, Refund);
    Phi->addIncoming(AtLimit, Again);
    return Phi;
  };
  Value *Next = Merge(Bounds.First, Following);
  SmallVector<Value *> Resumed;
  for (PHINode &Phi : Header->phis()) {
    Value *Carried = Phi.getIncomingValueForBlock(Latch);
    bool IsLimit = Carried == Position && !Position->getType()->isPointerTy();
    Resumed.push_back(Merge(Phi.getIncomingValueForBlock(Preheader), IsLimit ? Limit : Carried));
  }
  B.SetInsertPoint(B.CreateBr(Start));
  Value *ChunkLimit = emitCut(B, Plan, Next, Bounds.Last, Probes);

  Limit->addIncoming(Bounds.Last, Preheader);
  Limit->addIncoming(ChunkLimit, B.GetInsertBlock());
  for (auto [Phi, Value] : zip_equal(Header->phis(), Resumed)) {
    auto *AtStart = PHINode::Create(Phi.getType(), 2, "", Start->begin());
    AtStart->addIncoming(Phi.getIncomingValueForBlock(Preheader), Preheader);
    AtStart->addIncoming(&Phi == Countdown ? B.CreateSub(Value, ChunkLimit) : Value,
                         B.GetInsertBlock());
    Phi.setIncomingValueForBlock(Preheader, AtStart);
    Phi.replaceIncomingBlockWith(Preheader, Start);
  }
  if (Countdown)
    cast<Instruction>(Position)->dropPoisonGeneratingFlags();
}

} // namespace nudge
