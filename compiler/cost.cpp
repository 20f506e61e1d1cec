#include "cost.h"

#include "libc.h"
#include "mode.h"
#include "probe.h"

#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace nudge {
namespace {

// Branches and loads cost more than their slots, for the share of them that miss. The less the time
// for a unit varies from one stretch of code to the next, the fewer clock reads the runtime needs.
constexpr unsigned LoadCost = 2;
constexpr unsigned PointerLoadCost = 6; // Other loads are likely to wait for it.
constexpr unsigned BranchCost = 4;
constexpr unsigned SwitchCost = 10;
constexpr unsigned CallCost = 8;
constexpr unsigned UnknownCallCost = 24; // Most are to other files, and pay for themselves.
constexpr unsigned StandardLibraryCost = 192;
constexpr unsigned DivideCost = 32;
constexpr unsigned AtomicCost = 64;
constexpr unsigned PauseCost = 200;
constexpr unsigned BytesPerUnit = 4;

// A library call is counted as no longer than this when bounding a path. A probe between two of
// them would shorten the gap, but they are slow enough that the loop around them has time for one.
constexpr unsigned LongestLibraryCall = 512;

Cost fixed(unsigned Units) {
  return {.Expected = static_cast<float>(Units), .Head = Units};
}

Cost libraryCost(LibraryFunction Facts) {
  return {.Expected = static_cast<float>(Facts.Cost),
          .Head = std::min(Facts.Cost, LongestLibraryCall),
          .Sleeps = Facts.Sleeps,
          .IsCall = true};
}

Cost intrinsicCost(const IntrinsicInst &Call, const TargetTransformInfo &TTI) {
  if (const auto *Bulk = dyn_cast<MemIntrinsic>(&Call)) {
    if (const auto *Length = dyn_cast<ConstantInt>(Bulk->getLength()))
      return fixed(1 + (Length->getLimitedValue(1 << 20) / BytesPerUnit));
    return libraryCost(ShortStringCall);
  }
  StringRef Name = Intrinsic::getBaseName(Call.getIntrinsicID());
  if (Name == "llvm.x86.sse2.pause" || Name == "llvm.x86.rdtsc")
    return fixed(PauseCost);
  if (Name.starts_with("llvm.aarch64.ldx") || Name.starts_with("llvm.aarch64.ldax"))
    return fixed(AtomicCost);
  if (Name == "llvm.sqrt")
    return fixed(DivideCost);
  // Those such as llvm.sin become library calls. Those such as llvm.floor need not.
  Name.consume_front("llvm.");
  if (auto Facts = findLibraryFunction(Name); Facts && Facts->Cost > DivideCost * 4)
    return libraryCost(*Facts);
  return fixed(sizeOf(Call, TTI));
}

Cost callCost(const CallBase &Call, const FunctionCosts &Callees) {
  if (const auto *Asm = dyn_cast<InlineAsm>(Call.getCalledOperand())) {
    StringRef Text = Asm->getAsmString();
    return fixed(Text.contains("pause") ? PauseCost : 1 + Text.count('\n') + Text.count(';'));
  }
  Cost Result = fixed(UnknownCallCost);
  Result.CallsOut = Result.IsCall = true;
  const auto *Callee = dyn_cast<Function>(Call.getCalledOperand()->stripPointerCastsAndAliases());
  if (!Callee)
    return Result;
  if (Callee->getName().starts_with(BulkHelperPrefix) || Callee->getName() == NUDGE_ABI_PREFIX
                                                             "strlen")
    return libraryCost(ShortStringCall);
  if (Callee->isDeclarationForLinker()) {
    if (auto Facts = findLibraryFunction(Callee->getName())) {
      // A kernel that shares the budget charges for its own work.
      bool IsShared = Facts->entersKernel() && hasBudgetRegister(*Call.getModule());
      return libraryCost(IsShared ? ShortStringCall : *Facts);
    }
    if (isStandardLibrary(Callee->getName())) {
      Result.Expected = StandardLibraryCost;
      Result.Head = StandardLibraryCost;
    }
  } else if (auto It = Callees.find(Callee); It != Callees.end()) {
    // The linker may choose another definition, of which only the cost is likely to be the same.
    if (!Callee->isInterposable()) {
      Result = It->second;
      Result.IsCall = true;
      Result.AlwaysProbes &= Callee->hasExactDefinition();
    }
    Result.Expected += CallCost;
    Result.Head += CallCost;
  } else if (wantsProbes(*Callee)) {
    Result.Recurs = true;
  }
  return Result;
}

} // namespace

unsigned sizeOf(const Instruction &I, const TargetTransformInfo &TTI) {
  if (isa<PHINode>(I) || I.isDebugOrPseudoInst())
    return 0;
  if (const auto *Branch = dyn_cast<BranchInst>(&I))
    return Branch->isConditional();
  if (isa<LoadInst, StoreInst>(I))
    return 1;
  InstructionCost Size = TTI.getInstructionCost(&I, TargetTransformInfo::TCK_CodeSize);
  return Size.isValid() ? std::clamp<int64_t>(Size.getValue(), 0, 8) : 1;
}

Cost costOf(const Instruction &I, const TargetTransformInfo &TTI, const FunctionCosts &Callees) {
  if (const auto *Intrinsic = dyn_cast<IntrinsicInst>(&I))
    return intrinsicCost(*Intrinsic, TTI);
  if (const auto *Call = dyn_cast<CallBase>(&I))
    return callCost(*Call, Callees);
  if (isa<LoadInst>(I))
    return fixed(I.getType()->isPointerTy() ? PointerLoadCost : LoadCost);
  if (I.isTerminator() && I.getNumSuccessors() > 1)
    return fixed(isa<BranchInst>(I) ? BranchCost : SwitchCost);
  if (isa<AtomicRMWInst, AtomicCmpXchgInst, FenceInst>(I))
    return fixed(AtomicCost);
  if (I.isFPDivRem() || (I.isIntDivRem() && !isa<Constant>(I.getOperand(1))))
    return fixed(I.getType()->getScalarSizeInBits() > 64 ? 4 * DivideCost : DivideCost);
  return fixed(sizeOf(I, TTI));
}

} // namespace nudge
