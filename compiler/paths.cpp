#include "paths.h"

#include "abi.h"

#include "llvm/Analysis/BranchProbabilityInfo.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Instructions.h"

#include <cmath>

using namespace llvm;

namespace nudge {
namespace {

// Small steps may run this far over the limit. That lets a load-exclusive reach its
// store-exclusive, which a probe between them could make fail.
constexpr unsigned Slack = 48;

// The most work on a path without a probe that ends here.
struct Run {
  uint64_t Any = 0;
  std::optional<uint64_t> FromEntry; // Among those that start at the function's entry.

  void merge(const Run &Other) {
    Any = std::max(Any, Other.Any);
    FromEntry = std::max(FromEntry, Other.FromEntry);
  }

  void extend(uint64_t Work, Cost &Summary) {
    Any += Work;
    if (FromEntry) {
      *FromEntry += Work;
      Summary.Head = std::max<uint64_t>(Summary.Head, *FromEntry);
    }
  }
};

// The planner puts no probe inside these, so each counts as one step, at its header.
bool isSealed(const LoopPlan *Loop) {
  return is(Loop, Shape::Bounded) || is(Loop, Shape::Copied) || is(Loop, Shape::Chunked);
}

void runThrough(Flow &Graph, Block &B, Run &R) {
  Cost &Summary = Graph.Result.ToCallers;
  for (Step &S : B.Steps) {
    if (R.Any && R.Any + S.C.Head > LongestPath + (S.C.Head < Slack ? Slack : 0))
      Graph.probeBefore(B, S, Reason::LongPath);
    if (S.ProbeBefore)
      R = {};
    R.extend(S.C.Head, Summary);
    if (S.alwaysProbes())
      R = {};
    R.Any = std::max<uint64_t>(R.Any, S.C.Tail);
  }
  if (isa<ReturnInst, ResumeInst>(B.BB->getTerminator()))
    Summary.Tail = std::max<uint64_t>(Summary.Tail, R.Any);
}

class Charger {
public:
  Charger(Flow &Graph, const BranchProbabilityInfo &Chances)
      : Graph(Graph), Chances(Chances), Ahead(Graph.blocks().size()) {}

  void run() {
    Plan &Result = Graph.Result;
    // The second sweep carries work around the back edges that have no probe of their own.
    for (int Sweep = 0; Sweep < 2; Sweep++)
      for (const Block &B : reverse(Graph.blocks()))
        Ahead[B.Order] = chargeSteps(B);
    Result.ToCallers.Expected = Ahead.front();

    for (Probe &P : Result.Probes)
      if (P.To)
        P.Charge = toCharge(ahead(P.To), P.Why);
    for (LoopPlan &Loop : Result.Loops) {
      if (Loop.Kind == Shape::Copied) {
        Loop.Charge = toCharge(ahead(Loop.L->getHeader()) * static_cast<float>(Loop.Copies));
      } else if (Loop.Kind == Shape::Chunked) {
        // A power of two turns each product and quotient of the rewritten loop into a shift.
        Loop.Charge = bit_floor(Loop.MostWork + Loop.MostWork / 3);
        Loop.After = std::lround(ahead(Loop.L->getLoopLatch()));
      }
    }
  }

private:
  static uint64_t toCharge(float Work, Reason Why = Reason::BackEdge) {
    // Whatever the budget, it runs out after a sleep, and the clock is read.
    return Why == Reason::Sleep ? int64_t{2} * NUDGE_MAX_GRANT
                                : std::max<int64_t>(1, std::lround(Work));
  }

  float ahead(const BasicBlock *BB) { return Ahead[Graph.at(BB).Order]; }

  float workAfter(const Block &B) {
    float Work = 0;
    float Share = 0;
    for (auto [Index, Successor] : enumerate(successors(B.BB))) {
      const Block &Next = Graph.at(Successor);
      // These loops are walked once. Their blocks are weighted, or paid for by the chunk.
      if (Flow::retreats(B, Next) &&
          (is(Next.headOf(), Shape::Bounded) || is(Next.headOf(), Shape::Chunked)))
        continue;
      auto Chance = static_cast<float>(
          Chances.getEdgeProbability(B.BB, static_cast<unsigned>(Index)).getNumerator());
      Share += Chance;
      if (!Flow::hasProbe(B, Next))
        Work += Chance * Ahead[Next.Order];
    }
    return Share > 0 ? Work / Share : 0;
  }

  float chargeSteps(const Block &B) {
    float Weight = is(B.Innermost, Shape::Chunked) ? 0 : 1;
    for (const LoopPlan *Loop = B.Innermost; is(Loop, Shape::Bounded); Loop = Loop->Outer)
      Weight *= Loop->LikelyTrips;
    float Work = workAfter(B);
    for (const Step &S : reverse(B.Steps)) {
      Work += Weight * S.C.Expected;
      if (S.ProbeBefore) {
        Probe &P = Graph.Result.Probes[*S.ProbeBefore];
        P.Charge = toCharge(std::exchange(Work, 0), P.Why);
      }
    }
    return Work;
  }

  Flow &Graph;
  const BranchProbabilityInfo &Chances;
  std::vector<float> Ahead; // The likely work from the start of each block to the next probe.
};

} // namespace

void cutLongPaths(Flow &Graph) {
  Cost &Summary = Graph.Result.ToCallers;
  Summary.Head = Summary.Tail = 0;
  std::vector<Run> AtEnd(Graph.blocks().size());
  AtEnd.front().FromEntry = 0;
  for (Block &B : Graph.blocks()) {
    Run &R = AtEnd[B.Order];
    SmallVector<Block *> From = Graph.sources(
        B, [&](Block &Source) { return !Flow::retreats(Source, B) && !Flow::hasProbe(Source, B); });
    for (const Block *Source : From)
      R.merge(AtEnd[Source->Order]);

    const LoopPlan *Loop = B.headOf();
    if (!isSealed(B.Innermost)) {
      runThrough(Graph, B, R);
    } else if (Loop && !isSealed(Loop->Outer)) {
      uint64_t Work = Loop->MostWork * Loop->MostTrips * Loop->Copies;
      if (R.Any && R.Any + Work > LongestPath) {
        Graph.probeEdges(From, B, Reason::LongPath);
        R = {};
      }
      R.extend(Work, Summary);
    }
  }
}

void assignCharges(Flow &Graph, const BranchProbabilityInfo &Chances) {
  Charger(Graph, Chances).run();
}

} // namespace nudge
