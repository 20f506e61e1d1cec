// A pass plugin with the two simple placements that the Compiler Interrupts paper compares itself
// with. They run where nudge's pass does and emit its probe, so that only the placement differs.
#include "cost.h"
#include "probe.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"
#include "llvm/Support/CommandLine.h"

#include <cmath>

using namespace llvm;

namespace {

enum class Placement { Blocks, Calls };

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): LLVM's options do not throw.
cl::opt<Placement>
    Chosen("nudge-bench-placement", cl::desc("Where probes go"),
           cl::values(clEnumValN(Placement::Blocks, "blocks", "In every block"),
                      clEnumValN(Placement::Calls, "calls", "At every call and back edge")));

// As in the paper, each call and back edge counts alike. The runtime learns what one is worth.
constexpr uint64_t EventCharge = 16;

// Probes go before these instructions, with these charges.
using Sites = SmallVector<std::pair<Instruction *, uint64_t>>;

Sites everyBlock(Function &F, const TargetTransformInfo &TTI) {
  const nudge::FunctionCosts NoCallees;
  Sites Result;
  for (BasicBlock &Block : F) {
    float Work = 1;
    for (const Instruction &I : Block)
      Work += nudge::costOf(I, TTI, NoCallees).Expected;
    Result.emplace_back(&*Block.getFirstInsertionPt(), std::lround(Work));
  }
  return Result;
}

Sites callsAndBackEdges(Function &F) {
  SmallSetVector<Instruction *, 16> Places;
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallBase>(&I); Call && !Call->isInlineAsm() && !isa<IntrinsicInst>(I))
      Places.insert(Call);

  SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> BackEdges;
  FindFunctionBackedges(F, BackEdges);
  for (auto [Latch, Header] : BackEdges) {
    auto *From = const_cast<BasicBlock *>(Latch);
    auto *To = const_cast<BasicBlock *>(Header);
    // Only these edges can always be split. A switch's repeated edges are split as one.
    if (!isa<BranchInst, SwitchInst>(From->getTerminator()))
      Places.insert(From->getTerminator());
    else if (is_contained(successors(From), To))
      Places.insert(nudge::siteOnEdges(From, To));
  }

  Sites Result;
  for (Instruction *Place : Places)
    Result.emplace_back(Place, EventCharge);
  return Result;
}

struct PlacementPass : PassInfoMixin<PlacementPass> {
  static PreservedAnalyses run(Function &F, FunctionAnalysisManager &Analyses) {
    if (!nudge::wantsProbes(F))
      return PreservedAnalyses::all();
    const TargetTransformInfo &TTI = Analyses.getResult<TargetIRAnalysis>(F);
    nudge::ProbeEmitter Emitter(F, TTI);
    for (auto [Place, Charge] :
         Chosen == Placement::Blocks ? everyBlock(F, TTI) : callsAndBackEdges(F))
      Emitter.insertBefore(Place, Charge);
    return PreservedAnalyses::none();
  }
};

void registerPass(PassBuilder &Builder) {
  Builder.registerOptimizerLastEPCallback(
      [](ModulePassManager &Passes, OptimizationLevel, ThinOrFullLTOPhase) {
        Passes.addPass(createModuleToFunctionPassAdaptor(PlacementPass()));
      });
}

} // namespace

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "nudge-bench-placements", LLVM_VERSION_STRING, registerPass};
}
