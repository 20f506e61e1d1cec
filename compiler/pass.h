// The passes. plugin.cpp gives them their places in LLVM's pipelines.
#ifndef NUDGE_COMPILER_PASS_H
#define NUDGE_COMPILER_PASS_H

#include "llvm/IR/PassManager.h"

namespace nudge {

/// Prepares a module for the optimizer, and places no probes.
struct MarkPass : llvm::PassInfoMixin<MarkPass> {
  static bool isRequired() { return true; }
  static llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &Analyses);
};

/// Places probes in each function that has none.
struct ProbePass : llvm::PassInfoMixin<ProbePass> {
  static bool isRequired() { return true; }
  static llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &Analyses);
};

/// Prints where the probes would go, and changes nothing.
struct PrintPass : llvm::PassInfoMixin<PrintPass> {
  static bool isRequired() { return true; }
  static llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &Analyses);
};

} // namespace nudge

#endif
