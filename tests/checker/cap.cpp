#include "cap.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolutionPatternMatch.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace llvm::SCEVPatternMatch;

namespace checker {
namespace {

// The loop goes on only while `Position While Limit`.
uint64_t tripsWhile(Value *Position, CmpInst::Predicate While, Value *Limit, const Loop &L,
                    ScalarEvolution &Evolution) {
  auto AsInteger = [&](Value *V) {
    const SCEV *S = Evolution.getSCEV(V);
    return V->getType()->isPointerTy() ? Evolution.getLosslessPtrToIntExpr(S) : S;
  };
  const SCEV *First = nullptr;
  const APInt *Step = nullptr;
  CmpPredicate Chooses;
  Value *Left = nullptr;
  Value *Right = nullptr;
  Value *Cap = nullptr;
  Value *Other = nullptr;
  if (!L.isLoopInvariant(Limit) ||
      !match(Limit, m_Select(m_ICmp(Chooses, m_Value(Left), m_Value(Right)), m_Value(Cap),
                             m_Value(Other))) ||
      !match(AsInteger(Position),
             m_scev_AffineAddRec(m_SCEV(First), m_scev_APInt(Step), m_SpecificLoop(&L))))
    return 0;
  auto DistanceTo = [&](Value *V) {
    const SCEV *Difference = Evolution.getMinusSCEV(AsInteger(V), First);
    return Step->isNegative() ? Evolution.getNegativeSCEV(Difference) : Difference;
  };
  const APInt *Span = nullptr;
  if (!match(DistanceTo(Cap), m_scev_APInt(Span)) || Span->urem(Step->abs()) != 0)
    return 0;

  bool CapIsNearer = false;
  if (While == ICmpInst::ICMP_NE)
    CapIsNearer = Chooses == ICmpInst::ICMP_UGT && match(Right, m_SpecificInt(*Span)) &&
                  Evolution.getMinusSCEV(Evolution.getSCEV(Left), DistanceTo(Other))->isZero() &&
                  Step->abs().isPowerOf2();
  else
    CapIsNearer = Chooses == While && Left == Cap && Right == Other &&
                  (Step->isNegative() ? ICmpInst::isGT(While) : ICmpInst::isLT(While));
  return CapIsNearer ? Span->udiv(Step->abs()).getLimitedValue(UINT32_MAX) + 1 : 0;
}

// The loop goes on only while `Condition` is `Needed`.
uint64_t tripsUnder(Value *Condition, bool Needed, const Loop &L, ScalarEvolution &Evolution) {
  Value *A = nullptr;
  Value *B = nullptr;
  if (Needed ? match(Condition, m_LogicalAnd(m_Value(A), m_Value(B)))
             : match(Condition, m_LogicalOr(m_Value(A), m_Value(B))))
    return std::max(tripsUnder(A, Needed, L, Evolution), tripsUnder(B, Needed, L, Evolution));
  CmpPredicate Written;
  if (!match(Condition, m_ICmp(Written, m_Value(A), m_Value(B))) || A->getType()->isVectorTy())
    return 0;
  CmpInst::Predicate While = Written;
  if (!Needed)
    While = CmpInst::getInversePredicate(While);
  return std::max(tripsWhile(A, While, B, L, Evolution),
                  tripsWhile(B, CmpInst::getSwappedPredicate(While), A, L, Evolution));
}

} // namespace

uint64_t cappedTrips(const Loop &L, const DominatorTree &Dominators, ScalarEvolution &Evolution) {
  const BasicBlock *Latch = L.getLoopLatch();
  for (BasicBlock *Block : L.blocks()) {
    const auto *Branch = dyn_cast<BranchInst>(Block->getTerminator());
    if (Latch && Branch && L.isLoopExiting(Block) && Dominators.dominates(Block, Latch))
      if (uint64_t Trips =
              tripsUnder(Branch->getCondition(), L.contains(Branch->getSuccessor(0)), L, Evolution))
        return Trips;
  }
  return 0;
}

} // namespace checker

// TIDY: -isystem /usr/lib/llvm-22/include
