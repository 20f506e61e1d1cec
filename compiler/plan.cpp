#include "plan.h"

#include "abi.h"
#include "knob.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/BranchProbabilityInfo.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"

#include <cmath>

using namespace llvm;

namespace nudge {
namespace {

// Callers in other files charge a fixed amount, so a function that does more must charge itself.
#define MostLeftToStrangers KNOB(LEFT, 96)
// Nothing pays for the iterations of a loop that relies on its callee's probe.
#define MostLeftUnpaid KNOB(UNPAID, 48)

constexpr unsigned Slack = 32;
constexpr int NoProbe = -1;

struct Step {
  Instruction *I;
  Cost C;
  int ProbeBefore = NoProbe;
};

struct Block {
  BasicBlock *BB = nullptr;
  SmallVector<Step, 0> Steps;
  SmallDenseMap<const BasicBlock *, int, 2> ProbeOnEdgeTo;
  LoopPlan *Innermost = nullptr;
  bool Exposed = false; // Scratch for a search of the paths without probes.
  float Ahead = 0;      // The likely work from the start of the block to the next probe.
};

class Planner {
public:
  Planner(Function &F, FunctionAnalysisManager &Analyses, const FunctionCosts &Callees);
  Plan run() &&;

private:
  void probeEntryOfCallback();
  void choosePromoted(Loop &L);
  void probeAfterSpecialCalls();
  void shapeLoops();
  void cutLoop(LoopPlan &Loop);
  void cutIrreducibleCycles();
  void cutCallCycles();
  void probeReturnFromRecursion();
  void cutLongPaths();
  void assignCharges();

  void probeBefore(Block &B, Step &S, Reason Why);
  void probeAfter(Block &B, Step &S, Reason Why);
  void probeEdges(ArrayRef<BasicBlock *> From, BasicBlock *To, Reason Why);
  void probeAtStart(BasicBlock *BB, Reason Why);

  void findExposed(BasicBlock *Start, const Loop *Within, bool TrustCallees,
                   function_ref<void(Block &, Step &)> Visit);
  float workAfter(const Block &B);
  float chargeBlock(Block &B);
  uint64_t mostWork(const Loop &L);

  Block *find(const BasicBlock *BB) {
    auto It = Order.find(BB);
    return It == Order.end() ? nullptr : &Blocks[It->second];
  }
  Block &at(const BasicBlock *BB) { return Blocks[Order.at(BB)]; }
  bool retreats(const BasicBlock *From, const BasicBlock *To) const {
    return Order.at(To) <= Order.at(From);
  }
  LoopPlan *headedBy(const BasicBlock *BB) {
    LoopPlan *Loop = at(BB).Innermost;
    return Loop && Loop->L->getHeader() == BB ? Loop : nullptr;
  }
  static bool is(const LoopPlan *Loop, Shape Kind) { return Loop && Loop->Kind == Kind; }
  bool edgeHasProbe(const Block &From, const BasicBlock *To) {
    return From.ProbeOnEdgeTo.contains(To) || is(headedBy(To), Shape::Chunked) ||
           (is(headedBy(To), Shape::Copied) && retreats(From.BB, To));
  }

  Function &F;
  FunctionAnalysisManager &Analyses;
  const TargetTransformInfo &TTI;
  LoopInfo &Loops;
  const bool Escapes;        // Code that the planner cannot see may call the function.
  std::vector<Block> Blocks; // The reachable ones, in reverse postorder.
  DenseMap<const BasicBlock *, unsigned> Order;
  DenseMap<const Loop *, LoopPlan *> PlanOf;
  Plan Result;
};

Planner::Planner(Function &F, FunctionAnalysisManager &Analyses, const FunctionCosts &Callees)
    : F(F), Analyses(Analyses), TTI(Analyses.getResult<TargetIRAnalysis>(F)),
      Loops(Analyses.getResult<LoopAnalysis>(F)),
      Escapes(!F.hasLocalLinkage() || F.hasAddressTaken()) {
  for (BasicBlock *BB : ReversePostOrderTraversal<Function *>(&F)) {
    Order[BB] = Blocks.size();
    Block &B = Blocks.emplace_back();
    B.BB = BB;
    for (Instruction &I : make_range(BB->getFirstInsertionPt(), BB->end()))
      B.Steps.push_back({&I, costOf(I, TTI, Callees)});
  }
}

Plan Planner::run() && {
  probeEntryOfCallback();
  probeAfterSpecialCalls();
  cutIrreducibleCycles();
  shapeLoops();
  cutCallCycles();
  cutLongPaths();
  assignCharges();
  if (Escapes && Result.ToCallers.Expected > MostLeftToStrangers) {
    probeAtStart(&F.getEntryBlock(), Reason::Entry);
    cutLongPaths();
    assignCharges();
  }
  for (Loop *L : Loops)
    choosePromoted(*L);
  Cost &Summary = Result.ToCallers;
  Summary.AlwaysProbes = true;
  findExposed(&F.getEntryBlock(), nullptr, /*TrustCallees=*/true, [&](Block &, Step &S) {
    Summary.CallsOut |= S.C.CallsOut;
    Summary.AlwaysProbes &= !isa<ReturnInst, ResumeInst>(S.I);
  });
  return std::move(Result);
}

void Planner::probeBefore(Block &B, Step &S, Reason Why) {
  // Nothing may stand between a musttail call and its return.
  Step *Site = &S;
  if (const CallInst *Tail = B.BB->getTerminatingMustTailCall(); Tail && Tail->comesBefore(S.I))
    Site = find_if(B.Steps, [&](const Step &Other) { return Other.I == Tail; });
  if (Site->ProbeBefore != NoProbe)
    return;
  Site->ProbeBefore = static_cast<int>(Result.Probes.size());
  Result.Probes.push_back(
      {.Why = Why, .Before = Site->I, .InLoop = Loops.getLoopFor(B.BB) != nullptr});
}

void Planner::probeAfter(Block &B, Step &S, Reason Why) {
  if (auto *Invoke = dyn_cast<InvokeInst>(S.I))
    probeEdges({B.BB}, Invoke->getNormalDest(), Why);
  else if (!S.I->isTerminator())
    probeBefore(B, *(&S + 1), Why);
}

void Planner::probeAtStart(BasicBlock *BB, Reason Why) {
  probeBefore(at(BB), at(BB).Steps.front(), Why);
}

void Planner::probeEdges(ArrayRef<BasicBlock *> From, BasicBlock *To, Reason Why) {
  // The code generator copies an interpreter's indirect branch into each block that leads to it,
  // which suits the branch predictor. A probe that they shared would stop that.
  auto IsDispatch = [&](BasicBlock *BB) { return isa<IndirectBrInst>(BB->getTerminator()); };
  if (From.size() > 1 && IsDispatch(To)) {
    for (BasicBlock *Source : From)
      probeEdges({Source}, To, Why);
    return;
  }
  Probe Shared{.Why = Why, .To = To, .InLoop = true};
  for (BasicBlock *Source : From) {
    Block &B = at(Source);
    if (To->isEHPad() || isa<IndirectBrInst, CallBrInst>(Source->getTerminator()))
      probeBefore(B, B.Steps.back(), Why); // The edge cannot be split.
    else if (B.ProbeOnEdgeTo.try_emplace(To, Result.Probes.size()).second)
      Shared.From.push_back(Source);
  }
  if (Shared.From.empty())
    return;
  for (BasicBlock *Source : Shared.From)
    at(Source).ProbeOnEdgeTo[To] = static_cast<int>(Result.Probes.size());
  Result.Probes.push_back(std::move(Shared));
}

// Visits each step that a path without a probe reaches from `Start`, in one pass through `Within`.
// Afterwards the blocks that such a path runs through to their end are marked as exposed.
void Planner::findExposed(BasicBlock *Start, const Loop *Within, bool TrustCallees,
                          function_ref<void(Block &, Step &)> Visit) {
  if (Within)
    for (BasicBlock *BB : Within->blocks())
      at(BB).Exposed = false;
  SmallVector<BasicBlock *> Work = {Start};
  SmallPtrSet<const BasicBlock *, 16> Seen = {Start};
  while (!Work.empty()) {
    Block &B = at(Work.pop_back_val());
    B.Exposed = all_of(B.Steps, [&](Step &S) {
      if (S.ProbeBefore != NoProbe)
        return false;
      Visit(B, S);
      // An exception may leave the callee before its probe.
      return !TrustCallees || !S.C.AlwaysProbes || isa<InvokeInst>(S.I);
    });
    if (B.Exposed)
      for (BasicBlock *Next : successors(B.BB))
        if ((!Within || Within->contains(Next)) && !edgeHasProbe(B, Next) &&
            Seen.insert(Next).second)
          Work.push_back(Next);
  }
}

// A loop that has no probes, such as qsort's, may call the function back. Another file may be the
// one to take its address, unless it is a C++ method: a library can reach those only if they are
// virtual, and then they are marked as having no address of their own.
void Planner::probeEntryOfCallback() {
  bool IsMethod = F.getName().starts_with("_ZN") && !F.arg_empty() &&
                  F.getArg(0)->getDereferenceableBytes() && !F.hasGlobalUnnamedAddr();
  if (!F.hasAddressTaken() && (!Escapes || IsMethod || !KNOB(STRICT, 1)))
    return;
  probeAtStart(&F.getEntryBlock(), Reason::Entry);
  for (Block &B : Blocks)
    for (Step &S : B.Steps)
      if (S.C.Recurs && cast<CallBase>(S.I)->getCalledOperand() == &F && !F.isInterposable())
        S.C.AlwaysProbes = true;
}

void Planner::choosePromoted(Loop &L) {
  auto IsPlain = [](const BasicBlock *BB) {
    return isa<BranchInst, SwitchInst>(BB->getTerminator());
  };
  bool Can =
      !F.hasOptNone() && !F.hasOptSize() && all_of(predecessors(L.getHeader()), IsPlain) &&
      all_of(L.blocks(), [&](BasicBlock *BB) {
        return IsPlain(BB) && none_of(at(BB).Steps, [](const Step &S) { return S.C.IsCall; });
      });
  Shape Kind = PlanOf[&L]->Kind;
  bool Nest = any_of(L, [&](Loop *Inner) { return PlanOf[Inner]->Kind != Shape::Bounded; });
  if (Can && ((KNOB(PROMOTE, 0) >= 1 && Nest) || (KNOB(PROMOTE, 0) >= 2 && Kind == Shape::Probed) ||
              (KNOB(PROMOTE, 0) >= 3 && Kind == Shape::Copied)))
    Result.Promoted.push_back(L.getHeader());
  else
    for (Loop *Inner : L)
      choosePromoted(*Inner);
}

void Planner::probeAfterSpecialCalls() {
  for (Block &B : Blocks)
    for (Step &S : B.Steps) {
      const auto *Call = dyn_cast<CallBase>(S.I);
      if (S.C.Sleeps)
        probeAfter(B, S, Reason::Sleep);
      else if (Call && (Call->hasFnAttr(Attribute::ReturnsTwice) ||
                        Call->getIntrinsicID() == Intrinsic::eh_sjlj_setjmp))
        probeAfter(B, S, Reason::ReturnsTwice); // longjmp closes a cycle that has no edge.
    }
}

// Every cycle has an edge that goes back in the order. Those of natural loops are left to cutLoop.
void Planner::cutIrreducibleCycles() {
  for (Block &B : Blocks) {
    const Loop *L = Loops.getLoopFor(B.BB);
    SmallSetVector<BasicBlock *, 4> From;
    for (BasicBlock *Source : predecessors(B.BB))
      if (find(Source) && retreats(Source, B.BB) &&
          !(L && L->getHeader() == B.BB && L->contains(Source)))
        From.insert(Source);
    probeEdges(From.getArrayRef(), B.BB, Reason::Irreducible);
  }
}

// For one iteration, as if every block ran. Loops inside it must be bounded.
uint64_t Planner::mostWork(const Loop &L) {
  uint64_t Work = 1;
  for (BasicBlock *BB : L.blocks())
    if (Loops.getLoopFor(BB) == &L)
      for (const Step &S : at(BB).Steps)
        Work += S.C.Head + S.C.Tail;
  for (const Loop *Inner : L)
    Work += PlanOf[Inner]->MostTrips * mostWork(*Inner);
  return Work;
}

void Planner::shapeLoops() {
  SmallVector<Loop *, 4> OuterFirst = Loops.getLoopsInPreorder();
  Result.Loops.reserve(OuterFirst.size());
  for (Loop *L : reverse(OuterFirst)) {
    LoopBody Body;
    Body.HasProbes =
        any_of(*L, [&](const Loop *Inner) { return PlanOf[Inner]->Kind != Shape::Bounded; });
    SmallVector<Block *> Own;
    for (BasicBlock *BB : L->blocks())
      if (Loops.getLoopFor(BB) == L)
        Own.push_back(&at(BB));
    for (const Block *B : Own) {
      Body.HasProbes |= !B->ProbeOnEdgeTo.empty();
      for (const Step &S : B->Steps) {
        Body.HasProbes |= S.ProbeBefore != NoProbe;
        Body.HasCalls |= S.C.IsCall;
        Body.Size += S.C.IsCall || !L->isInnermost() ? 1 : sizeOf(*S.I, TTI);
      }
    }
    if (!Body.HasProbes)
      Body.MostWork = mostWork(*L);
    LoopPlan &Planned = Result.Loops.emplace_back(
        planLoop(*L, Body, Analyses.getResult<ScalarEvolutionAnalysis>(F)));
    PlanOf[L] = &Planned;
    for (Block *B : Own)
      B->Innermost = &Planned;
    if (Planned.Kind == Shape::Probed)
      cutLoop(Planned);
  }
}

void Planner::cutLoop(LoopPlan &Loop) {
  BasicBlock *Header = Loop.L->getHeader();
  float OwnWork = 0;
  for (BasicBlock *BB : Loop.L->blocks())
    for (const Step &S : at(BB).Steps)
      OwnWork += S.C.Expected;
  findExposed(Header, Loop.L, OwnWork <= MostLeftUnpaid, [](Block &, Step &) {});
  SmallSetVector<BasicBlock *, 4> From;
  for (BasicBlock *Source : predecessors(Header))
    if (Loop.L->contains(Source) && at(Source).Exposed && !edgeHasProbe(at(Source), Header))
      From.insert(Source);
  if (From.empty())
    Loop.Kind = Shape::Covered;
  probeEdges(From.getArrayRef(), Header, Reason::BackEdge);
}

// Functions are planned callees first, so a cycle of direct calls has one to a function that is not
// planned yet. Any other cycle of calls enters the module at a function that escapes, and leaves
// it.
void Planner::cutCallCycles() {
  BasicBlock *Entry = &F.getEntryBlock();
  DominatorTree &Dominators = Analyses.getResult<DominatorTreeAnalysis>(F);
  BasicBlock *Common = nullptr;
  bool Recurs = false;
  findExposed(Entry, nullptr, /*TrustCallees=*/true, [&](Block &B, Step &S) {
    if (!S.C.Recurs && !(Escapes && S.C.CallsOut))
      return;
    Recurs |= S.C.Recurs;
    Common = Common ? Dominators.findNearestCommonDominator(Common, B.BB) : B.BB;
  });
  if (Common) {
    while (const Loop *L = Loops.getLoopFor(Common))
      Common = Dominators[L->getOutermostLoop()->getHeader()]->getIDom()->getBlock();
    probeAtStart(Common, Recurs ? Reason::Recursion : Reason::CallsOut);
  }
  probeReturnFromRecursion();
}

// Recursion through one call site may be as deep as the stack, and its returns are then one long
// path. A function with more sites soon calls again.
void Planner::probeReturnFromRecursion() {
  SmallVector<std::pair<Block *, Step *>, 2> Sites;
  for (Block &B : Blocks)
    for (Step &S : B.Steps)
      if (S.C.Recurs)
        Sites.push_back({&B, &S});
  if (Sites.size() != 1)
    return;
  auto [B, S] = Sites.front();
  if (!B->Innermost && cast<CallBase>(S->I)->getCalledOperand() == &F &&
      !isa_and_nonnull<ReturnInst>(S->I->getNextNode()))
    probeAfter(*B, *S, Reason::Return);
}

void Planner::cutLongPaths() {
  // The most work since a probe or the entry, and since the entry alone if no probe came between.
  struct Run {
    uint64_t Any = 0;
    std::optional<uint64_t> FromEntry;
  };
  std::vector<Run> AtEnd(Blocks.size());
  Cost &Summary = Result.ToCallers;
  Summary.Head = Summary.Tail = 0;
  auto Extend = [&](Run &R, uint64_t Work) {
    R.Any += Work;
    if (R.FromEntry) {
      *R.FromEntry += Work;
      Summary.Head = std::max<uint64_t>(Summary.Head, *R.FromEntry);
    }
  };

  for (auto [Index, B] : enumerate(Blocks)) {
    Run R{.FromEntry = Index ? std::nullopt : std::optional<uint64_t>(0)};
    SmallSetVector<BasicBlock *, 4> From;
    for (BasicBlock *Source : predecessors(B.BB))
      if (find(Source) && !retreats(Source, B.BB) && !edgeHasProbe(at(Source), B.BB)) {
        From.insert(Source);
        R.Any = std::max(R.Any, AtEnd[Order[Source]].Any);
        R.FromEntry = std::max(R.FromEntry, AtEnd[Order[Source]].FromEntry);
      }

    // A loop that has no probe in it counts as one step, at its header.
    LoopPlan *Loop = B.Innermost;
    if (Loop && Loop->Kind != Shape::Probed && Loop->Kind != Shape::Covered) {
      if (headedBy(B.BB) && Loop->Kind != Shape::Chunked &&
          !is(PlanOf.lookup(Loop->L->getParentLoop()), Shape::Bounded)) {
        uint64_t Work = mostWork(*Loop->L) * Loop->MostTrips * Loop->Copies;
        if (R.Any + Work > LongestPath && Loop->Kind == Shape::Bounded) {
          probeEdges(From.getArrayRef(), B.BB, Reason::LongPath);
          R = {};
        }
        Extend(R, Work);
      }
      AtEnd[Index] = R;
      continue;
    }

    for (Step &S : B.Steps) {
      // The slack lets a load-exclusive reach its store-exclusive, which a probe would make fail.
      if (R.Any && R.Any + S.C.Head > LongestPath + (S.C.Head < Slack ? Slack : 0))
        probeBefore(B, S, Reason::LongPath);
      if (S.ProbeBefore != NoProbe)
        R = {};
      Extend(R, S.C.Head);
      if (S.C.AlwaysProbes && !isa<InvokeInst>(S.I))
        R = {};
      R.Any = std::max<uint64_t>(R.Any, S.C.Tail);
    }
    if (isa<ReturnInst, ResumeInst>(B.BB->getTerminator()))
      Summary.Tail = std::max<uint64_t>(Summary.Tail, R.Any);
    AtEnd[Index] = R;
  }
}

// The likely work from the end of a block to the next probe.
float Planner::workAfter(const Block &B) {
  const Instruction *End = B.BB->getTerminator();
  float Work = 0;
  float Share = 0;
  for (unsigned I = 0; I < End->getNumSuccessors(); I++) {
    const BasicBlock *Next = End->getSuccessor(I);
    const LoopPlan *Loop = retreats(B.BB, Next) ? headedBy(Next) : nullptr;
    // These loops are counted through once, with their blocks weighted.
    if (is(Loop, Shape::Bounded) || is(Loop, Shape::Chunked))
      continue;
    float Chance = 1;
    if (End->getNumSuccessors() > 1) {
      BranchProbability P =
          Analyses.getResult<BranchProbabilityAnalysis>(F).getEdgeProbability(B.BB, I);
      Chance = static_cast<float>(P.getNumerator()) / BranchProbability::getDenominator();
    }
    Share += Chance;
    if (!edgeHasProbe(B, Next))
      Work += Chance * at(Next).Ahead;
  }
  return Share > 0 ? Work / Share : 0;
}

uint64_t toCharge(float Work, Reason Why) {
  // Whatever the budget, it runs out after a sleep, and the clock is read.
  return Why == Reason::Sleep ? 2 * NUDGE_MAX_GRANT : std::max<int64_t>(1, std::lround(Work));
}

float Planner::chargeBlock(Block &B) {
  float Weight = is(B.Innermost, Shape::Chunked) ? 0 : 1;
  for (const LoopPlan *Loop = B.Innermost; is(Loop, Shape::Bounded);
       Loop = PlanOf.lookup(Loop->L->getParentLoop()))
    Weight *= Loop->LikelyTrips;
  float Work = workAfter(B);
  for (const Step &S : reverse(B.Steps)) {
    Work += Weight * S.C.Expected;
    if (S.ProbeBefore != NoProbe) {
      Probe &P = Result.Probes[S.ProbeBefore];
      P.Charge = toCharge(std::exchange(Work, 0), P.Why);
    }
  }
  return Work;
}

void Planner::assignCharges() {
  // The second sweep carries the work at the top of a covered loop around its back edge.
  bool HasCovered = any_of(Result.Loops, [](const LoopPlan &L) { return is(&L, Shape::Covered); });
  for (Block &B : Blocks)
    B.Ahead = 0;
  for (int Sweeps = HasCovered ? 2 : 1; Sweeps; Sweeps--)
    for (Block &B : reverse(Blocks))
      B.Ahead = chargeBlock(B);
  Result.ToCallers.Expected = Blocks.front().Ahead;

  for (Probe &P : Result.Probes)
    if (P.To)
      P.Charge = toCharge(at(P.To).Ahead, P.Why);
  for (LoopPlan &Loop : Result.Loops) {
    float Ahead = at(Loop.L->getHeader()).Ahead;
    if (Loop.Kind == Shape::Copied) {
      Loop.Charge = toCharge(Ahead * static_cast<float>(Loop.Copies), Reason::BackEdge);
    } else if (Loop.Kind == Shape::Chunked) {
      Loop.Charge = mostWork(*Loop.L);
      Loop.After = std::lround(at(Loop.L->getLoopLatch()).Ahead);
    }
  }
}

} // namespace

Plan planFunction(Function &F, FunctionAnalysisManager &Analyses, const FunctionCosts &Callees) {
  return Planner(F, Analyses, Callees).run();
}

} // namespace nudge
