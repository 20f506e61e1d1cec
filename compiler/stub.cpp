#include "stub.h"

#include "abi.h"

#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/TargetParser/Triple.h"

using namespace llvm;

namespace nudge {
namespace {

bool usesTiles(const Function &F) {
  return any_of(instructions(F), [](const Instruction &I) { return I.getType()->isX86_AMXTy(); });
}

// Assembly may keep values in registers that the compiler was not told about.
bool hasAssemblyWith(const Function &F, ArrayRef<StringRef> Words) {
  return any_of(instructions(F), [&](const Instruction &I) {
    const auto *Call = dyn_cast<CallBase>(&I);
    const auto *Asm = Call ? dyn_cast<InlineAsm>(Call->getCalledOperand()) : nullptr;
    return Asm && any_of(Words, [&](StringRef Word) {
             return Asm->getAsmString().contains(Word) || Asm->getConstraintString().contains(Word);
           });
  });
}

StringRef x86Stub(const Function &F, const TargetTransformInfo &TTI) {
  LLVMContext &Context = F.getContext();
  bool HasAVX512 = TTI.isTypeLegal(FixedVectorType::get(Type::getInt1Ty(Context), 16));
  bool HasAVX = TTI.isTypeLegal(FixedVectorType::get(Type::getFloatTy(Context), 8));
  bool HasAPX = TTI.getNumberOfRegisters(TTI.getRegisterClassForType(/*Vector=*/false)) > 16;
  if (HasAPX || F.hasFnAttribute("no_caller_saved_registers") || usesTiles(F) ||
      hasAssemblyWith(F, {"tmm", "%mm", "=y"}) ||
      (!HasAVX512 && hasAssemblyWith(F, {"zmm", "%k"})) || (!HasAVX && hasAssemblyWith(F, {"ymm"})))
    return "all";
  if (HasAVX512)
    return "avx512";
  return HasAVX ? "avx" : "sse";
}

StringRef aarch64Stub(const Function &F, const TargetTransformInfo &TTI) {
  bool HasSVE = TTI.isTypeLegal(ScalableVectorType::get(Type::getInt32Ty(F.getContext()), 4));
  return HasSVE || hasAssemblyWith(F, {"sve"}) ? "all" : "neon";
}

} // namespace

bool isSupported(const Triple &Target) {
  return Target.isOSLinux() && !Target.isX32() &&
         (Target.getArch() == Triple::x86_64 || Target.getArch() == Triple::aarch64);
}

InlineAsm *stubCall(const Function &F, const TargetTransformInfo &TTI) {
  auto *Signature = FunctionType::get(Type::getVoidTy(F.getContext()), /*isVarArg=*/false);
  bool IsX86 = F.getParent()->getTargetTriple().isX86();
  std::string Stub =
      (NUDGE_ABI_PREFIX "probe_" + (IsX86 ? x86Stub(F, TTI) : aarch64Stub(F, TTI))).str();
  if (IsX86)
    return InlineAsm::get(Signature, "call *" + Stub + "@GOTPCREL(%rip)", "~{flags}",
                          /*hasSideEffects=*/true);
  return InlineAsm::get(
      Signature, "adrp x16, :got:" + Stub + "\n\tldr x16, [x16, :got_lo12:" + Stub + "]\n\tblr x16",
      "~{x16},~{x17},~{lr},~{cc}", /*hasSideEffects=*/true);
}

} // namespace nudge
