#include "standins.h"

#include "abi.h"
#include "holds.h"
#include "mode.h"
#include "probe.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/KnownBits.h"

using namespace llvm;

namespace nudge {
namespace {

struct StandIn {
  StringLiteral Name;
  StringLiteral Signature; // The result and the parameters: void, integer, pointer or any.
  StringLiteral Entry;     // In the runtime. Without one, the call is made under a hold.
};

constexpr StandIn StandIns[] = {
    {"signal", "pip", "signal"},
    {"bsd_signal", "pip", "signal"},
    {"ssignal", "pip", "signal"},
    {"sysv_signal", "pip", "sysv_signal"},
    {"__sysv_signal", "pip", "sysv_signal"},
    {"sigset", "pip", "sigset"},
    {"sigaction", "iipp", "sigaction"},
    {"fopencookie", "ppp?", "fopencookie"},
    {"flockfile", "vp", "flockfile"},
    {"ftrylockfile", "ip", "ftrylockfile"},
    {"funlockfile", "vp", "funlockfile"},
    {"dlopen", "ppi", ""},
    {"dlmopen", "pipi", ""},
    {"dlclose", "ip", ""},
    {"dl_iterate_phdr", "ipp", ""},
    {"fork", "i", ""},
    {"forkpty", "ipppp", ""},
    {"daemon", "iii", ""},
};

constexpr StringLiteral WrittenAttribute = "nudge-written";

// A shorter copy of a known length is charged where it stands.
constexpr uint64_t LongestFixedBytes = 4096;

// A program is free to give one of these names to a function of its own.
bool matches(const FunctionType &Type, StringRef Signature) {
  return !Type.isVarArg() && equal(Type.subtypes(), Signature, [](llvm::Type *T, char Kind) {
    return Kind == '?' || (Kind == 'v' && T->isVoidTy()) || (Kind == 'i' && T->isIntegerTy()) ||
           (Kind == 'p' && T->isPointerTy());
  });
}

Function *createHelper(Module &M, FunctionType *Type, const Twine &Name) {
  Function *F = Function::createWithDefaultAttr(
      Type, GlobalValue::InternalLinkage, M.getDataLayout().getProgramAddressSpace(), Name, &M);
  F->addFnAttr(ProbedAttribute);
  F->addFnAttr(Attribute::NoInline);
  F->setUWTableKind(UWTableKind::Async);
  return F;
}

Function *createHeldCall(Function &Callee) {
  Module &M = *Callee.getParent();
  Function *F = createHelper(M, Callee.getFunctionType(), "nudge.held." + Callee.getName());
  IRBuilder<> B(BasicBlock::Create(M.getContext(), "", F));
  Value *Result = B.CreateCall(&Callee, SmallVector<Value *, 4>(make_pointer_range(F->args())));
  if (modeOf(M) == Mode::Flag && Callee.getName() == "dlopen")
    B.CreateCall(declareFlagMode(M))->setDoesNotThrow();
  B.CreateRet(Result);
  // Releasing the hold on an exception takes a personality routine, which C programs do not link.
  if (all_of(Callee.users(), [&](User *U) {
        auto *Call = dyn_cast<CallBase>(U);
        return !Call || Call->getFunction() == F || Call->doesNotThrow();
      }))
    F->setDoesNotThrow();
  holdThroughout(*F);
  return F;
}

// Each module gets a function that picks libc or the runtime by the length, and jumps through the
// GOT. It takes the place of the PLT entry, so a short copy pays only for the comparison.
Function *bulkHelper(Module &M, StringRef Name) {
  std::string HelperName = (BulkHelperPrefix + Name).str();
  if (Function *F = M.getFunction(HelperName))
    return F;
  IRBuilder<> B(M.getContext());
  bool IsSet = Name == "memset";
  auto *Type = FunctionType::get(
      B.getPtrTy(),
      {B.getPtrTy(), IsSet ? B.getInt32Ty() : (llvm::Type *)B.getPtrTy(), B.getInt64Ty()},
      /*isVarArg=*/false);
  Function *F = createHelper(M, Type, HelperName);
  F->setLinkage(GlobalValue::LinkOnceODRLinkage);
  F->setVisibility(GlobalValue::HiddenVisibility);
  F->setComdat(M.getOrInsertComdat(HelperName));
  F->setDoesNotThrow();

  auto JumpTo = [&](FunctionCallee Callee) {
    if (auto *Declared = dyn_cast<Function>(Callee.getCallee()))
      Declared->addFnAttr(Attribute::NonLazyBind);
    IRBuilder<> Jump(BasicBlock::Create(M.getContext(), "", F));
    CallInst *Call = Jump.CreateCall(Callee, {F->getArg(0), F->getArg(1), F->getArg(2)});
    Call->setTailCall();
    Call->addFnAttr(Attribute::NoBuiltin);
    Jump.CreateRet(Call);
    return Jump.GetInsertBlock();
  };
  B.SetInsertPoint(BasicBlock::Create(M.getContext(), "", F));
  BasicBlock *Short = JumpTo(M.getOrInsertFunction(Name, Type));
  BasicBlock *Long = JumpTo(declareRuntime(M, IsSet ? "memset" : "memmove", Type));
  B.CreateCondBr(B.CreateICmpULE(F->getArg(2), B.getInt64(NUDGE_SHORT_BYTES)), Short, Long,
                 MDBuilder(M.getContext()).createLikelyBranchWeights());
  return F;
}

// "memcpy", "memmove" or "memset" if `Call` is one of these, in any spelling.
StringRef bulkName(const CallBase &Call) {
  if (const auto *Bulk = dyn_cast<MemIntrinsic>(&Call)) {
    bool IsPlain = !Bulk->isVolatile() && !Bulk->isForceInlined() &&
                   all_of(Call.args(), [](const Use &Argument) {
                     return !Argument->getType()->isPointerTy() ||
                            Argument->getType()->getPointerAddressSpace() == 0;
                   });
    if (!IsPlain || !isa<MemTransferInst, MemSetInst>(Bulk))
      return "";
    return isa<MemSetInst>(Bulk) ? "memset" : isa<MemCpyInst>(Bulk) ? "memcpy" : "memmove";
  }
  const Function *Callee = Call.getCalledFunction();
  if (!Callee || !Callee->isDeclarationForLinker() || !isa<CallInst>(Call) || Call.isMustTailCall())
    return "";
  StringRef Name = Callee->getName();
  bool Fortified = Name.consume_front("__");
  if (Fortified != Name.consume_back("_chk"))
    return "";
  std::string Signature = std::string(Name == "memset" ? "ppii" : "pppi") + (Fortified ? "i" : "");
  bool IsBulk = Name == "memcpy" || Name == "memmove" || Name == "memset";
  return IsBulk && matches(*Call.getFunctionType(), Signature) ? Name : "";
}

bool mayBeLong(Value *Length, const DataLayout &Layout) {
  return computeKnownBits(Length, Layout).getMaxValue().ugt(LongestFixedBytes);
}

void redirectBulkCall(CallInst &Call, StringRef Name) {
  IRBuilder<> B(&Call);
  Value *Length = B.CreateZExtOrTrunc(Call.getArgOperand(2), B.getInt64Ty());
  if (!isa<MemIntrinsic>(Call) && Call.arg_size() == 4) {
    // The fortified function is still the one to report an overflow.
    Instruction *Overflow = branchRarely(B, B.CreateICmpUGT(Length, Call.getArgOperand(3)));
    Call.clone()->insertBefore(Overflow->getIterator());
  }
  Value *Source = Call.getArgOperand(1);
  if (Name == "memset")
    Source = B.CreateZExtOrTrunc(Source, B.getInt32Ty());
  CallInst *New =
      B.CreateCall(bulkHelper(*Call.getModule(), Name), {Call.getArgOperand(0), Source, Length});
  New->setTailCallKind(Call.getTailCallKind());
  if (!Call.getType()->isVoidTy())
    Call.replaceAllUsesWith(New);
  Call.eraseFromParent();
}

bool isCallForAll(const Value &V, StringRef Name) {
  const auto *Call = dyn_cast<CallBase>(&V);
  return Call && Call->getCalledOperand()->getName() == Name && Call->arg_size() == 1 &&
         PatternMatch::match(Call->getArgOperand(0), PatternMatch::m_Zero());
}

// Whether the last call before `Enable`, on every path, is nudge_disable(0).
bool endsShortSection(const Instruction &Enable) {
  constexpr size_t MostBlocks = 32;
  SmallPtrSet<const BasicBlock *, 8> Seen;
  for (SmallVector<const Instruction *> Work = {&Enable}; !Work.empty();) {
    const Instruction *I = Work.pop_back_val();
    const BasicBlock *BB = I->getParent();
    if (I == &Enable)
      I = I->getPrevNode();
    while (I && (!isa<CallBase>(I) || I->isLifetimeStartOrEnd()))
      I = I->getPrevNode();
    if (I ? !isCallForAll(*I, "nudge_disable") : BB->isEntryBlock() || Seen.size() > MostBlocks)
      return false;
    if (!I)
      for (const BasicBlock *Source : predecessors(BB))
        if (Seen.insert(Source).second)
          Work.push_back(Source->getTerminator());
  }
  return true;
}

} // namespace

void redirectCallbacks(Module &M) {
  for (const StandIn &S : StandIns) {
    Function *Original = M.getFunction(S.Name);
    if (!Original || !Original->isDeclaration() ||
        !matches(*Original->getFunctionType(), S.Signature))
      continue;
    auto Redirects = [&](const Use &U) {
      const auto *I = dyn_cast<Instruction>(U.getUser());
      const auto *Call = dyn_cast_or_null<CallBase>(I);
      // The address of a weak function is taken to see whether it exists.
      return (!I || !I->getFunction()->hasFnAttribute(ProbedAttribute)) &&
             (!Original->hasExternalWeakLinkage() || (Call && Call->isCallee(&U)));
    };
    if (none_of(Original->uses(), Redirects))
      continue;
    Function *Replacement = S.Entry.empty()
                                ? createHeldCall(*Original)
                                : declareRuntime(M, S.Entry, Original->getFunctionType());
    Original->replaceUsesWithIf(Replacement, Redirects);
  }
}

void markWrittenCalls(Module &M) {
  if (Function *Strlen = M.getFunction("strlen"))
    for (User *U : Strlen->users())
      if (auto *Call = dyn_cast<CallInst>(U))
        Call->addFnAttr(Attribute::get(M.getContext(), WrittenAttribute));
}

void redirectBulkCalls(Module &M) {
  // A module that defines one of these is a C library of its own, and the stand-ins would call it.
  for (StringRef Name : {"memcpy", "memmove", "memset", "strlen", "strnlen"})
    if (const Function *Own = M.getFunction(Name); Own && !Own->isDeclarationForLinker())
      return;

  const Function *Strlen = M.getFunction("strlen");
  SmallVector<CallInst *> Calls;
  for (Function &F : M)
    if (wantsProbes(F))
      for (Instruction &I : instructions(F))
        if (auto *Call = dyn_cast<CallInst>(&I))
          Calls.push_back(Call);
  for (CallInst *Call : Calls) {
    StringRef Name = bulkName(*Call);
    if (!Name.empty() && mayBeLong(Call->getArgOperand(2), M.getDataLayout()))
      redirectBulkCall(*Call, Name);
    else if (Call->getCalledOperand() == Strlen && !Call->hasFnAttr(WrittenAttribute))
      Call->setCalledOperand(declareRuntime(M, "strlen", Call->getFunctionType()));
  }
}

void redirectShortSections(Module &M) {
  Function *Enable = M.getFunction("nudge_enable");
  if (!Enable || !Enable->isDeclaration())
    return;
  for (User *U : make_early_inc_range(Enable->users()))
    if (auto *Call = dyn_cast<CallInst>(U); Call && isCallForAll(*Call, Enable->getName()) &&
                                            wantsProbes(*Call->getFunction()) &&
                                            endsShortSection(*Call))
      Call->setCalledOperand(declareRuntime(M, "enable_short", Call->getFunctionType()));
}

} // namespace nudge
