#include "mode.h"

#include "abi.h"
#include "polled/device.h"

#include "llvm/IR/Constants.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace nudge {
namespace {

constexpr StringLiteral Name = "nudge-mode";

cl::opt<Mode> Option(StringRef{Name}, cl::desc("What nudge's probes are for"),
                     cl::init(Mode::Clock),
                     cl::values(clEnumValN(Mode::Clock, "clock", "Handlers and preemption"),
                                clEnumValN(Mode::Polled, "polled", "Polling for the kernel"),
                                clEnumValN(Mode::Kernel, "kernel", "Polling in the kernel"),
                                clEnumValN(Mode::Flag, "flag", "Preemption by a timer thread"),
                                clEnumValN(Mode::Safepoint, "safepoint", "Hardware safepoints")));

} // namespace

void recordMode(Module &M) {
  // Linking bitcode of two modes is an error.
  if (!M.getModuleFlag(Name))
    M.addModuleFlag(Module::Error, Name, static_cast<uint32_t>(Option.getValue()));
}

Mode modeOf(const Module &M) {
  const auto *Flag = mdconst::extract_or_null<ConstantInt>(M.getModuleFlag(Name));
  return Flag ? static_cast<Mode>(Flag->getZExtValue()) : Option.getValue();
}

bool countsWork(const Module &M) {
  return !is_contained({Mode::Flag, Mode::Safepoint}, modeOf(M));
}

bool hasBudgetRegister(const Module &M) {
  return M.getTargetTriple().isRISCV64() && is_contained({Mode::Polled, Mode::Kernel}, modeOf(M));
}

void markPolled(Module &M) {
  constexpr StringLiteral Symbol = NUDGE_ABI_PREFIX "mark";
  constexpr char Owner[8] = NUDGE_NOTE_OWNER;
  if (M.getNamedValue(Symbol))
    return;
  auto Word = [&](uint32_t N) { return ConstantInt::get(Type::getInt32Ty(M.getContext()), N); };
  Constant *Note =
      ConstantStruct::getAnon({Word(sizeof NUDGE_NOTE_OWNER), Word(0), Word(NUDGE_NOTE_POLLED),
                               ConstantDataArray::get(M.getContext(), Owner)});
  // Each object has its own. In a group, --gc-sections would drop it.
  auto *Mark = new GlobalVariable(M, Note->getType(), /*isConstant=*/true,
                                  GlobalValue::PrivateLinkage, Note, Symbol);
  Mark->setSection(".note.nudge");
  Mark->setAlignment(Align(4));
  appendToUsed(M, {Mark});
}

FunctionCallee declareFlagMode(Module &M) {
  return M.getOrInsertFunction(NUDGE_ABI_PREFIX "flag_mode", Type::getVoidTy(M.getContext()));
}

void markProbes(Module &M) {
  constexpr StringLiteral Symbol = NUDGE_ABI_PREFIX "all_objects_need_the_same_fnudge_mode";
  constexpr int FirstPriority = 101;
  if (M.getNamedValue(Symbol))
    return;
  // Linkers accept several definitions of an absolute symbol only if they agree on its value.
  IRBuilder<> B(M.getContext());
  GlobalAlias::create(
      B.getInt8Ty(), /*AddressSpace=*/0, GlobalValue::ExternalLinkage, Symbol,
      ConstantExpr::getIntToPtr(B.getInt64(1 + to_underlying(modeOf(M))), B.getPtrTy()), &M)
      ->setVisibility(GlobalValue::HiddenVisibility);
  if (modeOf(M) == Mode::Flag)
    appendToGlobalCtors(M, cast<Function>(declareFlagMode(M).getCallee()), FirstPriority);
}

} // namespace nudge
