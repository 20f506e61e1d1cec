#include "stub.h"

#include "abi.h"
#include "mode.h"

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

StringRef riscvStub(const Function &F, const TargetTransformInfo &TTI) {
  bool HasVectors = TTI.isTypeLegal(ScalableVectorType::get(Type::getInt32Ty(F.getContext()), 2));
  return HasVectors ? "vector" : "float";
}

StringRef stubName(const Function &F, const TargetTransformInfo &TTI) {
  const Triple &Target = F.getParent()->getTargetTriple();
  switch (modeOf(*F.getParent())) {
  case Mode::Clock:
  case Mode::Flag:
  case Mode::Safepoint:
    break;
  case Mode::Polled:
    return "polled";
  case Mode::Kernel:
    return "kernel";
  }
  if (Target.isX86())
    return x86Stub(F, TTI);
  return Target.isRISCV64() ? riscvStub(F, TTI) : aarch64Stub(F, TTI);
}

} // namespace

StringRef unmetTarget(const Module &M) {
  const Triple &Target = M.getTargetTriple();
  auto IsOneOf = [&](std::initializer_list<Triple::ArchType> Processors) {
    return Target.isOSLinux() && !Target.isX32() && is_contained(Processors, Target.getArch());
  };
  if (modeOf(M) == Mode::Kernel && !IsOneOf({Triple::riscv64}))
    return "nudge's kernel mode supports Linux on riscv64";
  if (modeOf(M) == Mode::Polled && !IsOneOf({Triple::x86_64, Triple::riscv64}))
    return "nudge's polled mode supports 64-bit Linux on x86-64 and riscv64";
  if (modeOf(M) == Mode::Safepoint && !IsOneOf({Triple::x86_64}))
    return "nudge's safepoint mode supports 64-bit Linux on x86-64";
  if (!IsOneOf({Triple::x86_64, Triple::aarch64, Triple::riscv64}))
    return "nudge supports 64-bit Linux on x86-64, aarch64 and riscv64";
  return "";
}

InlineAsm *stubCall(const Function &F, const TargetTransformInfo &TTI) {
  auto Call = [&](const std::string &Text, StringRef Clobbers) {
    auto *Signature = FunctionType::get(Type::getVoidTy(F.getContext()), /*isVarArg=*/false);
    return InlineAsm::get(Signature, Text, Clobbers, /*hasSideEffects=*/true);
  };
  const Triple &Target = F.getParent()->getTargetTriple();
  std::string Stub = (NUDGE_ABI_PREFIX "probe_" + stubName(F, TTI)).str();
  bool IsDirect = is_contained({Mode::Polled, Mode::Kernel}, modeOf(*F.getParent()));
  if (Target.isX86())
    return Call(IsDirect ? "call " + Stub : "call *" + Stub + "@GOTPCREL(%rip)", "~{flags}");
  if (Target.isRISCV64() && IsDirect)
    return Call("call t0, " + Stub, "~{x3},~{x5},~{x6},~{x7},~{x28}");
  if (Target.isRISCV64())
    return Call("lga t1, " + Stub + "\n\tjalr t0, t1", "~{x5},~{x6},~{x7},~{x28}");
  return Call("adrp x16, :got:" + Stub + "\n\tldr x16, [x16, :got_lo12:" + Stub + "]\n\tblr x16",
              "~{x16},~{x17},~{lr},~{cc}");
}

} // namespace nudge
