#include "price.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/ScalarEvolutionPatternMatch.h>

#include <numeric>

using namespace llvm;
using namespace llvm::SCEVPatternMatch;

namespace checker {
namespace {

// A count that is capped this high is more than any budget with a deadline behind it.
constexpr uint64_t LeastCap = uint64_t{1} << 40;

// SCEV leaves operands that it cannot rank in the order in which it met them.
bool same(const SCEV *A, const SCEV *B) {
  if (A == B || A->getSCEVType() != B->getSCEVType() || A->getType() != B->getType() ||
      A->operands().empty() || isa<SCEVAddRecExpr>(A))
    return A == B;
  if (!isa<SCEVCommutativeExpr>(A))
    return equal(A->operands(), B->operands(), same);
  SmallVector<const SCEV *> Unmatched(B->operands());
  for (const SCEV *Operand : A->operands()) {
    auto *Match = find_if(Unmatched, [&](const SCEV *Other) { return same(Operand, Other); });
    if (Match == Unmatched.end())
      return false;
    Unmatched.erase(Match);
  }
  return Unmatched.empty();
}

// An expression as offset + factor * rest, with the greatest factor that its terms share.
struct Linear {
  int64_t Offset = 0;
  int64_t Factor = 1;
  const SCEV *Rest = nullptr;
};

Linear split(const SCEV *Whole, ScalarEvolution &Evolution) {
  Linear Result{.Factor = 0};
  SmallVector<std::pair<int64_t, const SCEV *>> Terms;
  for (const SCEV *Term : isa<SCEVAddExpr>(Whole) ? Whole->operands() : ArrayRef(Whole)) {
    const APInt *Constant = nullptr;
    if (match(Term, m_scev_APInt(Constant))) {
      Result.Offset = Constant->getSExtValue();
    } else if (isa<SCEVMulExpr>(Term) && match(Term->operands()[0], m_scev_APInt(Constant))) {
      SmallVector<const SCEV *> Others(Term->operands().drop_front());
      Terms.emplace_back(Constant->getSExtValue(), Evolution.getMulExpr(Others));
    } else {
      Terms.emplace_back(1, Term);
    }
  }
  for (auto [Coefficient, Term] : Terms)
    Result.Factor = std::gcd(Result.Factor, Coefficient);
  Result.Rest = Evolution.getZero(Whole->getType());
  for (auto [Coefficient, Term] : Terms)
    Result.Rest = Evolution.getAddExpr(
        Result.Rest,
        Evolution.getMulExpr(
            Evolution.getConstant(Whole->getType(), Coefficient / Result.Factor, true), Term));
  return Result;
}

// An upper bound in 64 bits. A narrower expression can only fall by wrapping, unless it is negative.
Linear ceilingOf(const SCEV *Whole, ScalarEvolution &Evolution) {
  Linear Result = split(Whole, Evolution);
  Type *Wide = Type::getInt64Ty(Evolution.getContext());
  if (Whole->getType() == Wide)
    return Result;
  uint64_t Least = SaturatingMultiply<uint64_t>(
      Evolution.getUnsignedRangeMin(Result.Rest).getZExtValue(), Result.Factor);
  if (Result.Offset < 0 && Least < static_cast<uint64_t>(-Result.Offset))
    return {.Rest = Evolution.getZeroExtendExpr(Whole, Wide)};
  Result.Rest = Evolution.getZeroExtendExpr(Result.Rest, Wide);
  return Result;
}

// A lower bound of the form PerRepeat * (back edges taken) + Fixed.
struct Floor {
  double PerRepeat;
  double Fixed;
};

std::optional<Floor> floorOf(const SCEV *Value, const Course &Ahead, ScalarEvolution &Evolution) {
  auto Scaled = [&](const SCEV *Part, double Factor, double Offset) {
    std::optional<Floor> Inner = floorOf(Part, Ahead, Evolution);
    if (Inner)
      Inner = {Inner->PerRepeat * Factor, (Inner->Fixed * Factor) + Offset};
    return Inner;
  };
  double Stride = static_cast<double>(Ahead.Stride);
  Type *Narrow = Ahead.Distance->getType();
  const SCEV *StrideValue = Evolution.getConstant(Narrow, Ahead.Stride);
  const SCEV *Narrowed = Evolution.getTruncateOrZeroExtend(Value, Narrow);
  if (same(Value, Ahead.Distance))
    return Floor{Stride, 0};
  if (same(Value, Evolution.getUDivExpr(Ahead.Distance, StrideValue)) ||
      same(Evolution.getMulExpr(Narrowed, StrideValue), Ahead.Distance))
    return Floor{1, 0};

  const SCEV *Part = nullptr;
  const APInt *Constant = nullptr;
  if (match(Value, m_scev_ZExt(m_SCEV(Part))))
    return floorOf(Part, Ahead, Evolution);
  if (match(Value, m_scev_UDiv(m_SCEV(Part), m_scev_APInt(Constant)))) {
    double Divisor = Constant->roundToDouble();
    return Scaled(Part, 1 / Divisor, (1 / Divisor) - 1);
  }
  if (isa<SCEVUMinExpr>(Value) && Value->operands().size() == 2 &&
      match(Value->operands()[0], m_scev_APInt(Constant)) && Constant->uge(LeastCap))
    return floorOf(Value->operands()[1], Ahead, Evolution);

  // A narrower sum or product may wrap.
  if (!Value->getType()->isIntegerTy(64))
    return std::nullopt;
  // An exact division by an odd number is written as a product with its inverse, so undo that.
  uint64_t Odd = Ahead.Stride >> countr_zero(Ahead.Stride);
  Linear Own =
      split(Evolution.getMulExpr(Value, Evolution.getConstant(Value->getType(), Odd)), Evolution);
  Linear Far = ceilingOf(Ahead.Distance, Evolution);
  if (same(Own.Rest, Far.Rest) && Far.Factor != 0) {
    double Ratio = static_cast<double>(Own.Factor) / static_cast<double>(Far.Factor);
    double Fixed = static_cast<double>(Own.Offset) - (Ratio * static_cast<double>(Far.Offset));
    return Floor{Ratio * Stride / static_cast<double>(Odd), Fixed / static_cast<double>(Odd)};
  }
  Own = split(Value, Evolution);
  if (Own.Rest == Value || Own.Factor == 0)
    return std::nullopt;
  return Scaled(Own.Rest, static_cast<double>(Own.Factor), static_cast<double>(Own.Offset));
}

} // namespace

std::optional<Course> courseOf(const Loop &L, ScalarEvolution &Evolution) {
  const ICmpInst *Compare = L.getLatchCmpInst();
  if (!Compare || !L.isLoopExiting(L.getLoopLatch()))
    return std::nullopt;
  bool GoesOnIfTrue = L.contains(L.getLoopLatch()->getTerminator()->getSuccessor(0));
  if (Compare->getPredicate() != (GoesOnIfTrue ? ICmpInst::ICMP_NE : ICmpInst::ICMP_EQ) ||
      Evolution.getTypeSizeInBits(Compare->getOperand(0)->getType()) > 64)
    return std::nullopt;

  auto AsInteger = [&](Value *V) {
    const SCEV *S = Evolution.getSCEV(V);
    return V->getType()->isPointerTy() ? Evolution.getLosslessPtrToIntExpr(S) : S;
  };
  const SCEV *Gap =
      Evolution.getMinusSCEV(AsInteger(Compare->getOperand(0)), AsInteger(Compare->getOperand(1)));
  const SCEV *First = nullptr;
  const APInt *Step = nullptr;
  if (!match(Gap, m_scev_AffineAddRec(m_SCEV(First), m_scev_APInt(Step), m_SpecificLoop(&L))))
    return std::nullopt;
  return Course{Step->isNegative() ? First : Evolution.getNegativeSCEV(First),
                Step->abs().getZExtValue(), Gap};
}

bool covers(const SCEV *Price, const Course &Ahead, ScalarEvolution &Evolution) {
  uint64_t Farthest = Evolution.getUnsignedRangeMax(Ahead.Distance).getZExtValue();
  int64_t Cheapest = Evolution.getSignedRangeMin(Price).getSExtValue();
  if (Cheapest > 0 && static_cast<uint64_t>(Cheapest) > Farthest / Ahead.Stride)
    return true;
  std::optional<Floor> Least = floorOf(Price, Ahead, Evolution);
  return Least && Least->PerRepeat >= 1 && Least->Fixed > 0;
}

bool isValue(const SCEV *S, const Value &V) {
  const auto *Leaf = dyn_cast<SCEVUnknown>(S);
  return Leaf && Leaf->getValue() == &V;
}

bool isCappedBy(const SCEV *Price, const LoadInst &Budget) {
  const SCEV *Count = Price;
  const SCEV *Part = nullptr;
  const APInt *Constant = nullptr;
  if (match(Count, m_scev_Add(m_scev_APInt(Constant), m_SCEV(Part))))
    Count = Part;
  uint64_t Each = 1;
  if (match(Count, m_scev_Mul(m_scev_APInt(Constant), m_SCEV(Part)))) {
    Each = Constant->getZExtValue();
    Count = Part;
  }
  auto IsShare = [&](const SCEV *Share) {
    uint64_t Divisor = 1;
    if (match(Share, m_scev_UDiv(m_SCEV(Part), m_scev_APInt(Constant)))) {
      Divisor = Constant->getZExtValue();
      Share = Part;
    }
    return isValue(Share, Budget) && Divisor >= Each;
  };
  return isa<SCEVUMinExpr>(Count) && any_of(Count->operands(), IsShare);
}

} // namespace checker

// TIDY: -isystem /usr/lib/llvm-22/include
