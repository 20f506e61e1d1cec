#include "loops.h"

#include "mode.h"
#include "rounds.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/MemoryBuiltins.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

#include <cmath>

using namespace llvm;

namespace nudge {
namespace {

// A probe is about three instructions. It is worth sparing a body that is smaller than this.
constexpr unsigned LargestChunked = 40;
// A smaller body is doubled, and a tiny one stands four times. Some cores need six cycles from one
// probe to the next. More copies grow the code, and made real programs no faster.
constexpr unsigned LargestDoubled = 10;
constexpr unsigned LargestQuadrupled = 4;
// Limits on all the copies of a body together, where the budget is in a register.
constexpr unsigned MostCopiedSize = 96;
constexpr uint64_t MostCopiedWork = 512;
constexpr unsigned MostCopies = 12;
// A loop needs no probe if it does no more than this in all, and waits on memory no more often.
constexpr uint64_t MostBoundedWork = 4096;
constexpr uint64_t MostBoundedMisses = 64;
constexpr uint64_t CachedBytes = 64 << 10;
// The last round is charged as a short run, so it must not be long.
constexpr uint64_t LongestRound = 64;
constexpr uint64_t ShortestRound = 16;
constexpr float LikelyTripsInRound = 4;

cl::opt<bool> RoundsEverywhere("nudge-rounds", cl::Hidden,
                               cl::desc("Run loops in rounds in any language, for tests"));

// The loads of one iteration that neither a cache nor a prefetcher is sure to serve.
unsigned countPossibleMisses(const Loop &L, ScalarEvolution &SE) {
  unsigned Misses = 0;
  for (BasicBlock *BB : L.blocks())
    for (Instruction &I : *BB)
      if (auto *Load = dyn_cast<LoadInst>(&I)) {
        const SCEV *Address = SE.getSCEV(Load->getPointerOperand());
        uint64_t Bytes = 0;
        bool IsSmall = getObjectSize(getUnderlyingObject(Load->getPointerOperand()), Bytes,
                                     Load->getDataLayout(), /*TLI=*/nullptr) &&
                       Bytes <= CachedBytes;
        Misses += !IsSmall && !isa<SCEVAddRecExpr>(Address) && !SE.isLoopInvariant(Address, &L);
      }
  return Misses;
}

bool definesLabel(const CallBase &Call) {
  const auto *Asm = dyn_cast<InlineAsm>(Call.getCalledOperand());
  return Asm && Asm->getAsmString().contains(':');
}

bool canReshape(const Loop &L) {
  const BasicBlock *Header = L.getHeader();
  return all_of(predecessors(Header), hasPlainEdges) &&
         all_of(L.blocks(), [&](const BasicBlock *B) {
           return hasPlainEdges(B) && !B->hasAddressTaken() &&
                  none_of(*B, [](const Instruction &I) {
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

bool endsProcess(const BasicBlock &BB) {
  if (!isa<UnreachableInst>(BB.getTerminator()))
    return false;
  const auto *Call = dyn_cast_or_null<CallInst>(BB.getTerminator()->getPrevNode());
  return !Call || isa<IntrinsicInst>(Call) ||
         is_contained({"abort", "__assert_fail"}, Call->getCalledOperand()->getName());
}

// Another exit would have to give back the rest of the chunk, or the logical clock would show where
// a timer cut it. That includes one that throws.
bool leavesOnlyByLatch(const Loop &L) {
  SmallVector<Loop::Edge, 4> Exits;
  L.getExitEdges(Exits);
  return all_of(Exits, [&](const Loop::Edge &Exit) {
    return Exit.first == L.getLoopLatch() || endsProcess(*Exit.second);
  });
}

// The optimizer turns an exit test into one of equality whenever the count is cheap to work out.
// Other loops, such as those that copy 16 bytes at a time up to an end, tend to be too short to
// gain.
std::optional<Count> findCount(Loop &L, ScalarEvolution &SE) {
  BasicBlock *Latch = L.getLoopLatch();
  ICmpInst *Compare = Latch ? L.getLatchCmpInst() : nullptr;
  BasicBlock *Before = L.getLoopPredecessor();
  if (!Compare || !Before || !L.isLoopExiting(Latch) || !leavesOnlyByLatch(L))
    return std::nullopt;
  bool GoesOnIfTrue = L.contains(Latch->getTerminator()->getSuccessor(0));
  if (Compare->getPredicate() != (GoesOnIfTrue ? ICmpInst::ICMP_NE : ICmpInst::ICMP_EQ))
    return std::nullopt;
  Value *Position = Compare->getOperand(0);
  Value *Last = Compare->getOperand(1);
  if (!L.isLoopInvariant(Last))
    std::swap(Position, Last);

  const auto *Moves = dyn_cast<SCEVAddRecExpr>(SE.getSCEV(Position));
  const SCEV *Repeats = SE.getExitCount(&L, Latch);
  if (!L.isLoopInvariant(Last) || !Moves || Moves->getLoop() != &L ||
      SE.getTypeSizeInBits(Moves->getType()) > 64 || isa<SCEVCouldNotCompute>(Repeats))
    return std::nullopt;
  const auto *Step = dyn_cast<SCEVConstant>(Moves->getStepRecurrence(SE));
  if (!Step || !Step->getAPInt().isSignedIntN(24))
    return std::nullopt;
  SCEVExpander Expander(SE, "count");
  if (!Expander.isSafeToExpandAt(Repeats, Before->getTerminator()) ||
      !Expander.isSafeToExpandAt(Moves->getStart(), Before->getTerminator()))
    return std::nullopt;
  return Count{Position, Last, Step->getAPInt().getSExtValue()};
}

// Other loops with a counter, such as those that refill a buffer of bits, seldom repeat.
bool scansMemory(const Loop &L, ScalarEvolution &SE) {
  return any_of(L.blocks(), [&](BasicBlock *BB) {
    return any_of(*BB, [&](Instruction &I) {
      Value *Pointer = getLoadStorePointerOperand(&I);
      return Pointer && SE.hasComputableLoopEvolution(SE.getSCEV(Pointer), &L);
    });
  });
}

// Bounds checks give most loops in Rust a second exit. In C, rounds made real programs no faster,
// and bzip2's interrupts later.
bool wantsRounds(const Module &M) {
  const NamedMDNode *Producers = M.getNamedMetadata("llvm.ident");
  return RoundsEverywhere ||
         (Producers && any_of(Producers->operands(), [](const MDNode *Node) {
            return cast<MDString>(Node->getOperand(0))->getString().starts_with("rustc ");
          }));
}

bool planRounds(LoopPlan &Plan, ScalarEvolution &SE) {
  uint64_t Trips = std::min({LongestRound, MostBoundedWork / Plan.MostWork,
                             MostBoundedMisses / std::max(1U, countPossibleMisses(*Plan.L, SE))});
  if (Trips >= ShortestRound && scansMemory(*Plan.L, SE))
    Plan.Rounds = findCounterTest(*Plan.L, SE, Trips);
  if (!Plan.Rounds)
    return false;
  Plan.Kind = Shape::Bounded;
  Plan.MostTrips = Trips;
  Plan.LikelyTrips = LikelyTripsInRound;
  Plan.Charge = Trips * Plan.MostWork;
  return true;
}

// With the budget in a register, a probe is cheaper than working out the price of a chunk. Copies
// then cost little at any count, where a chunk costs much at a small one. Linux is spared their
// size, since its loops are rarely hot.
unsigned copiesForRegister(const Loop &L, const LoopBody &Body, ScalarEvolution &SE) {
  const Function &F = *L.getHeader()->getParent();
  if (!hasBudgetRegister(*F.getParent()) || modeOf(*F.getParent()) != Mode::Polled ||
      F.hasOptSize() || Body.CallsProbes || (!Body.HasCalls && SE.getSmallConstantTripCount(&L)))
    return 0;
  return std::min<uint64_t>({MostCopies, MostCopiedSize / std::max(Body.Size, 1U),
                             MostCopiedWork / std::max<uint64_t>(Body.MostWork, 1)});
}

} // namespace

bool hasPlainEdges(const BasicBlock *BB) {
  return isa<BranchInst, SwitchInst>(BB->getTerminator());
}

void exposeCountdowns(Function &F) {
  for (Instruction &I : instructions(F)) {
    auto *Compare = dyn_cast<ICmpInst>(&I);
    auto *Cast = Compare ? dyn_cast<IntToPtrInst>(Compare->getOperand(0)) : nullptr;
    if (!Cast || !Cast->getSrcTy()->isIntegerTy(64) || Cast->getAddressSpace() != 0 ||
        !isa<ConstantPointerNull>(Compare->getOperand(1)))
      continue;
    Compare->setOperand(0, Cast->getOperand(0));
    Compare->setOperand(1, Constant::getNullValue(Cast->getSrcTy()));
    if (Cast->use_empty())
      Cast->eraseFromParent();
  }
}

LoopPlan planLoop(Loop &L, const LoopBody &Body, ScalarEvolution &SE) {
  LoopPlan Plan{.L = &L, .MostWork = Body.MostWork};
  if (Body.HasProbes)
    return Plan;
  uint64_t MostTrips = SE.getSmallConstantMaxTripCount(&L);
  // A back edge that is never taken may as well have a probe, which needs no proof.
  if (MostTrips > 1 && MostTrips * Body.MostWork <= MostBoundedWork &&
      MostTrips * countPossibleMisses(L, SE) <= MostBoundedMisses) {
    Plan.Kind = Shape::Bounded;
    Plan.MostTrips = MostTrips;
    Plan.LikelyTrips = static_cast<float>(MostTrips);
    if (!SE.getSmallConstantTripCount(&L))
      Plan.LikelyTrips = std::min(Plan.LikelyTrips, 2 * std::sqrt(Plan.LikelyTrips) - 1);
    return Plan;
  }

  const Function &F = *L.getHeader()->getParent();
  if (!Body.MayReshape || !L.isInnermost() || F.hasOptNone() || F.hasMinSize() || !canReshape(L))
    return Plan;
  bool Remainder = isRemainder(L, SE);
  if (unsigned Copies = Remainder ? 0 : copiesForRegister(L, Body, SE); Copies > 1) {
    Plan.Kind = Shape::Copied;
    Plan.Copies = Copies;
    return Plan;
  }
  if (Body.HasCalls)
    return Plan;
  bool MayCount = Body.Size <= LargestChunked && !Remainder && countsWork(*F.getParent());
  if (MayCount)
    if (std::optional<Count> Counted = findCount(L, SE)) {
      Plan.Kind = Shape::Chunked;
      Plan.Counted = *Counted;
      return Plan;
    }
  if (F.hasOptSize() || (Remainder && L.isOutermost()))
    return Plan;
  if (MayCount && wantsRounds(*F.getParent()) && planRounds(Plan, SE))
    return Plan;
  if (Body.Size <= LargestDoubled) {
    Plan.Kind = Shape::Copied;
    Plan.Copies = Body.Size <= LargestQuadrupled ? 4 : 2;
  }
  return Plan;
}

} // namespace nudge
