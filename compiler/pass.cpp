#include "pass.h"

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
#include "llvm/IR/Module.h"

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

} // namespace

PreservedAnalyses MarkPass::run(Module &M, ModuleAnalysisManager & /*Analyses*/) {
  markBoundaries(M);
  markWrittenCalls(M);
  return PreservedAnalyses::none();
}

PreservedAnalyses ProbePass::run(Module &M, ModuleAnalysisManager &Analyses) {
  const Triple &Target = M.getTargetTriple();
  // The device's half of a CUDA or HIP file.
  if (Target.isGPU())
    return PreservedAnalyses::all();
  if (!isSupported(Target)) {
    M.getContext().emitError("nudge supports 64-bit Linux on x86-64 and aarch64, not the target '" +
                             Target.str() + "'");
    return PreservedAnalyses::all();
  }

  // It passes shadows in thread-local storage, which a handler would overwrite.
  if (any_of(M, [](const Function &F) { return F.hasFnAttribute(Attribute::SanitizeMemory); })) {
    M.getContext().emitError("nudge does not support -fsanitize=memory");
    return PreservedAnalyses::all();
  }

  markBoundaries(M);
  exemptEarlyCode(M);
  insertHolds(M);
  redirectCallbacks(M);
  redirectBulkCalls(M);
  redirectShortSections(M);

  FunctionAnalysisManager &Functions = functionAnalyses(M, Analyses);
  Functions.clear();
  forEachPlan(M, Functions, [&](Function &F, const Plan &P) {
    emitRemarks(F, P);
    rewriteFunction(F, Functions, P);
    Functions.clear(F, F.getName());
  });
  for (Function &F : M)
    if (!F.isDeclaration())
      F.addFnAttr(ProbedAttribute);
  return PreservedAnalyses::none();
}

PreservedAnalyses PrintPass::run(Module &M, ModuleAnalysisManager &Analyses) {
  forEachPlan(M, functionAnalyses(M, Analyses),
              [](Function &F, const Plan &P) { printPlan(outs(), F, P); });
  return PreservedAnalyses::all();
}

} // namespace nudge
