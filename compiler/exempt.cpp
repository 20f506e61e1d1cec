#include "exempt.h"

#include "holds.h"
#include "probe.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/EscapeEnumerator.h"

using namespace llvm;

namespace nudge {
namespace {

void keepOutOfLine(Function &F) {
  // There may be no other definition to call.
  if (F.hasAvailableExternallyLinkage() && F.hasFnAttribute(Attribute::AlwaysInline))
    return;
  F.removeFnAttr(Attribute::AlwaysInline);
  F.addFnAttr(Attribute::NoInline);
  for (User *U : F.users())
    if (auto *Call = dyn_cast<CallBase>(U); Call && Call->getCalledOperand() == &F)
      Call->removeFnAttr(Attribute::AlwaysInline);
}

void readAnnotations(Module &M) {
  const GlobalVariable *Annotations = M.getNamedGlobal("llvm.global.annotations");
  if (!Annotations || !Annotations->hasInitializer())
    return;
  for (const Use &Entry : Annotations->getInitializer()->operands()) {
    auto *Fields = dyn_cast<ConstantStruct>(Entry);
    auto *F = Fields ? dyn_cast<Function>(Fields->getOperand(0)) : nullptr;
    StringRef Text;
    if (F && getConstantStringInfo(Fields->getOperand(1), Text) && Text == NoProbesAttribute) {
      F->addFnAttr(NoProbesAttribute);
      keepOutOfLine(*F);
    }
  }
}

// The runtime's two entries are weak, since only static programs have them, or need them.
void lendThreadPointer(Function &Resolver) {
  Module &M = *Resolver.getParent();
  IRBuilder<> B(&*Resolver.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  auto CallIfLinked = [&](StringRef Name, Type *Result, ArrayRef<Value *> Arguments) {
    SmallVector<Type *, 1> Parameters(Arguments.size(), B.getPtrTy());
    Function *Callee = declareRuntime(M, Name, FunctionType::get(Result, Parameters, false));
    Callee->setLinkage(GlobalValue::ExternalWeakLinkage);
    Callee->setVisibility(GlobalValue::HiddenVisibility);
    Callee->setDoesNotThrow();
    return IRBuilder<>(branchRarely(B, B.CreateIsNotNull(Callee))).CreateCall(Callee, Arguments);
  };
  SmallVector<Instruction *> Exits;
  for (EscapeEnumerator Ends(Resolver, "", /*HandleExceptions=*/false); auto *End = Ends.Next();)
    Exits.push_back(&*End->GetInsertPoint());

  BasicBlock *Entry = B.GetInsertBlock();
  CallInst *Enter = CallIfLinked("resolver_enter", B.getPtrTy(), {});
  PHINode *Block = B.CreatePHI(B.getPtrTy(), 2);
  Block->addIncoming(Enter, Enter->getParent());
  Block->addIncoming(Constant::getNullValue(B.getPtrTy()), Entry);
  for (Instruction *Exit : Exits) {
    B.SetInsertPoint(Exit);
    CallIfLinked("resolver_leave", B.getVoidTy(), {Block});
  }
}

// Gives the function copies of its callees, since the program may use them too. Returns whether any
// callee is out of reach, in another file or behind a pointer.
bool exemptWithCallees(Function &Root) {
  bool ReachesOut = false;
  DenseMap<Function *, Function *> Copies = {{&Root, &Root}};
  for (SmallVector<Function *> Work = {&Root}; !Work.empty();) {
    Function *F = Work.pop_back_val();
    F->addFnAttr(NoProbesAttribute);
    for (Instruction &I : instructions(F)) {
      auto *Call = dyn_cast<CallBase>(&I);
      if (!Call || Call->isInlineAsm() || isa<IntrinsicInst>(Call))
        continue;
      Function *Callee = Call->getCalledFunction();
      if (!Callee || Callee->isDeclaration() || Callee->isInterposable() ||
          Callee->hasFnAttribute(ProbedAttribute)) {
        // The compiler's own resolvers call nothing but its run-time library.
        ReachesOut |= !Callee || !(Callee->getName() == "__cpu_indicator_init" ||
                                   Callee->getName() == "__init_cpu_features_resolver");
        continue;
      }
      Function *&Copy = Copies[Callee];
      if (!Copy) {
        ValueToValueMapTy Map;
        Copy = CloneFunction(Callee, Map);
        Copy->setLinkage(GlobalValue::InternalLinkage);
        Copy->setComdat(nullptr);
        Work.push_back(Copy);
      }
      Call->setCalledFunction(Copy);
    }
  }
  return ReachesOut;
}

} // namespace

void markBoundaries(Module &M) {
  readAnnotations(M);
  for (Function *F : allocatorEntries(M))
    keepOutOfLine(*F);
}

void exemptEarlyCode(Module &M) {
  for (StringRef Name : {"memcpy", "mempcpy", "memmove", "memset", "memcmp", "strlen", "strnlen",
                         "strcmp", "strncmp", "strchr", "brk", "sbrk"})
    if (Function *F = M.getFunction(Name); F && wantsProbes(*F) && !F->hasLocalLinkage())
      exemptWithCallees(*F);

  constexpr StringLiteral DoneAttribute = "nudge-resolver";
  for (GlobalIFunc &Indirect : M.ifuncs()) {
    Function *F = Indirect.getResolverFunction();
    if (!F || F->isDeclaration() || F->hasFnAttribute(DoneAttribute))
      continue;
    F->addFnAttr(DoneAttribute);
    if (exemptWithCallees(*F))
      lendThreadPointer(*F);
  }
}

void exemptKernelSections(Module &M) {
  for (Function &F : M)
    for (StringRef Prefix : {".noinstr", ".cpuidle", ".head", ".entry"})
      if (F.getSection().starts_with(Prefix))
        F.addFnAttr(NoProbesAttribute);
}

} // namespace nudge
