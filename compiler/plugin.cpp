// The pass, and its place in LLVM's pipelines.
//
// Probes go in last, after vectorizing and coroutine splitting, so that they hinder no optimization
// and none removes them. Under LTO that is at the link, where callees in other files can be seen.
#include "exempt.h"
#include "holds.h"
#include "plan.h"
#include "probe.h"
#include "report.h"
#include "rewrite.h"
#include "standins.h"
#include "stub.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/CallGraph.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"

using namespace llvm;

namespace nudge {
namespace {

// Plans each function after its callees, as far as recursion allows.
void forEachPlan(Module &M, FunctionAnalysisManager &Analyses,
                 function_ref<void(Function &, const Plan &)> Use) {
  CallGraph Graph(M);
  SmallPtrSet<CallGraphNode *, 32> Seen;
  FunctionCosts Costs;
  for (Function &Root : M)
    for (CallGraphNode *Node : post_order_ext(Graph[&Root], Seen))
      if (Function *F = Node->getFunction(); F && wantsProbes(*F)) {
        Plan P = planFunction(*F, Analyses, Costs);
        Costs[F] = P.ToCallers;
        Use(*F, P);
      }
}

FunctionAnalysisManager &functionAnalyses(Module &M, ModuleAnalysisManager &Analyses) {
  return Analyses.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
}

struct MarkPass : PassInfoMixin<MarkPass> {
  static bool isRequired() { return true; }
  static PreservedAnalyses run(Module &M, ModuleAnalysisManager & /*Analyses*/) {
    markBoundaries(M);
    return PreservedAnalyses::none();
  }
};

struct ProbePass : PassInfoMixin<ProbePass> {
  static bool isRequired() { return true; }
  static PreservedAnalyses run(Module &M, ModuleAnalysisManager &ModuleAnalyses) {
    const Triple &Target = M.getTargetTriple();
    // The device's half of a CUDA or HIP file.
    if (Target.isGPU())
      return PreservedAnalyses::all();
    if (!isSupported(Target)) {
      M.getContext().emitError(
          "nudge supports 64-bit Linux on x86-64 and aarch64, not the target '" + Target.str() +
          "'");
      return PreservedAnalyses::all();
    }

    markBoundaries(M);
    exemptResolvers(M);
    insertHolds(M);
    redirectCallbacks(M);
    redirectBulkCalls(M);

    FunctionAnalysisManager &Analyses = functionAnalyses(M, ModuleAnalyses);
    Analyses.clear();
    forEachPlan(M, Analyses, [&](Function &F, const Plan &P) {
      emitRemarks(F, P);
      rewriteFunction(F, Analyses, P);
      Analyses.clear(F, F.getName());
    });
    for (Function &F : M)
      if (!F.isDeclaration())
        F.addFnAttr(ProbedAttribute);
    return PreservedAnalyses::none();
  }
};

struct PrintPass : PassInfoMixin<PrintPass> {
  static bool isRequired() { return true; }
  static PreservedAnalyses run(Module &M, ModuleAnalysisManager &Analyses) {
    forEachPlan(M, functionAnalyses(M, Analyses),
                [](Function &F, const Plan &P) { printPlan(outs(), F, P); });
    return PreservedAnalyses::all();
  }
};

void registerPasses(PassBuilder &Builder) {
  Builder.registerPipelineStartEPCallback(
      [](ModulePassManager &Passes, OptimizationLevel) { Passes.addPass(MarkPass()); });
  Builder.registerOptimizerLastEPCallback([](ModulePassManager &Passes, OptimizationLevel,
                                             ThinOrFullLTOPhase Phase) {
    if (Phase != ThinOrFullLTOPhase::ThinLTOPreLink && Phase != ThinOrFullLTOPhase::FullLTOPreLink)
      Passes.addPass(ProbePass());
  });
  Builder.registerFullLinkTimeOptimizationLastEPCallback(
      [](ModulePassManager &Passes, OptimizationLevel) { Passes.addPass(ProbePass()); });
  Builder.registerPipelineParsingCallback(
      [](StringRef Name, ModulePassManager &Passes, ArrayRef<PassBuilder::PipelineElement>) {
        if (Name == "nudge")
          Passes.addPass(ProbePass());
        else if (Name == "print<nudge>")
          Passes.addPass(PrintPass());
        else
          return false;
        return true;
      });
}

} // namespace
} // namespace nudge

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "nudge", LLVM_VERSION_STRING, nudge::registerPasses};
}
