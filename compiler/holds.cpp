#include "holds.h"

#include "libc.h"
#include "probe.h"

#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/EscapeEnumerator.h"

using namespace llvm;

namespace nudge {
namespace {

// A function without probes may still call one that has them.
bool wantsHolds(const Function &F) {
  return !F.hasFnAttribute(ProbedAttribute) && !F.hasFnAttribute(Attribute::Naked);
}

void holdBy(Function &F, function_ref<Value *(IRBuilderBase &)> Amount) {
  IRBuilder<> B(&*F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  Value *Step = Amount(B);
  Held.store(B, B.CreateAdd(Held.load(B), Step));
  for (EscapeEnumerator Ends(F, "release"); IRBuilder<> *End = Ends.Next();)
    Held.store(*End, End->CreateSub(Held.load(*End), Step));
}

// Position-independent code may end up in an executable too, which alone has an entry point.
Value *isLinkedIntoLibrary(Module &M, IRBuilderBase &B) {
  GlobalValue *Start = M.getNamedValue("_start");
  if (!Start) {
    Start = Function::Create(FunctionType::get(B.getVoidTy(), /*isVarArg=*/false),
                             GlobalValue::ExternalWeakLinkage, "_start", M);
    Start->setVisibility(GlobalValue::HiddenVisibility);
  }
  return B.CreateIsNull(Start);
}

// The dlopen or dlclose that runs these may be in a host without nudge. A thread that has never had
// a handler is left alone, so that a constructor at start-up can register one and use it.
void holdLibraryConstructors(Module &M) {
  if (M.getPICLevel() == PICLevel::NotPIC || M.getPIELevel() != PIELevel::Default)
    return;
  SmallSetVector<Function *, 4> Functions;
  for (StringRef Name : {"llvm.global_ctors", "llvm.global_dtors"})
    if (const GlobalVariable *List = M.getNamedGlobal(Name); List && List->hasInitializer())
      for (const Use &Entry : List->getInitializer()->operands())
        if (auto *F = dyn_cast<Function>(cast<Constant>(Entry)->getAggregateElement(1U)))
          Functions.insert(F);
  for (Function *F : Functions)
    if (wantsHolds(*F))
      holdBy(*F, [&](IRBuilderBase &B) {
        return B.CreateSelect(isLinkedIntoLibrary(M, B), Armed.load(B), B.getInt32(0));
      });
}

// The child runs on the parent's memory and thread block until it calls exec or exits.
void holdInChild(CallInst &Vfork) {
  IRBuilder<> B(&Vfork);
  Value *Before = Held.load(B);
  Held.store(B, B.CreateAdd(Before, B.getInt32(1)));
  B.SetInsertPoint(Vfork.getNextNode());
  Held.store(B, B.CreateAdd(Before, B.CreateZExt(B.CreateIsNull(&Vfork), B.getInt32Ty())));
}

void releaseAfterJump(CallBase &Setjmp) {
  IRBuilder<> B(&Setjmp);
  Value *Before = Held.load(B);
  auto *Invoke = dyn_cast<InvokeInst>(&Setjmp);
  B.SetInsertPoint(Invoke ? siteOnEdges({Invoke->getParent()}, Invoke->getNormalDest())
                          : Setjmp.getNextNode());
  Function *Landed = declareRuntime(*Setjmp.getModule(), "landed",
                                    FunctionType::get(B.getVoidTy(), {B.getInt32Ty()}, false));
  Landed->setDoesNotThrow();
  IRBuilder<>(branchRarely(B, B.CreateICmpNE(Held.load(B), Before))).CreateCall(Landed, {Before});
}

} // namespace

SetVector<Function *> allocatorEntries(Module &M) {
  SetVector<Function *> Entries;
  for (GlobalValue &Symbol : concat<GlobalValue>(M.functions(), M.aliases()))
    if (!Symbol.isDeclarationForLinker() && isAllocatorEntry(Symbol.getName()))
      if (auto *F = dyn_cast_or_null<Function>(Symbol.getAliaseeObject()))
        Entries.insert(F);
  return Entries;
}

void holdThroughout(Function &F) {
  holdBy(F, [](IRBuilderBase &B) { return B.getInt32(1); });
}

void insertHolds(Module &M) {
  for (Function *F : allocatorEntries(M))
    if (wantsHolds(*F))
      holdThroughout(*F);
  holdLibraryConstructors(M);

  SmallVector<CallBase *> Calls;
  for (Function &Callee : M)
    if (Callee.hasFnAttribute(Attribute::ReturnsTwice) ||
        Callee.getIntrinsicID() == Intrinsic::eh_sjlj_setjmp)
      for (User *U : Callee.users())
        if (auto *Call = dyn_cast<CallBase>(U);
            Call && Call->getCalledOperand() == &Callee && wantsHolds(*Call->getFunction()))
          Calls.push_back(Call);
  for (CallBase *Call : Calls) {
    if (Call->getCalledOperand()->getName() != "vfork")
      releaseAfterJump(*Call);
    else if (isa<CallInst>(Call) && Call->getType()->isIntegerTy())
      holdInChild(*cast<CallInst>(Call));
  }
}

} // namespace nudge
