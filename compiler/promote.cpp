#include "promote.h"

#include "probe.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace nudge {

void promoteBudget(Function &F, ArrayRef<BasicBlock *> Headers) {
  if (Headers.empty())
    return;
  DominatorTree Dominators(F);
  LoopInfo Loops(Dominators);
  IRBuilder<> B(&F.getEntryBlock().front());
  AllocaInst *Local = B.CreateAlloca(B.getInt64Ty(), nullptr, "budget");
  auto Load = [&](Instruction *Before) {
    B.SetInsertPoint(Before);
    B.CreateStore(Budget.load(B), Local);
  };
  auto Store = [&](Instruction *Before) {
    B.SetInsertPoint(Before);
    Budget.store(B, B.CreateLoad(B.getInt64Ty(), Local));
  };

  for (BasicBlock *Header : Headers) {
    const Loop &L = *Loops.getLoopFor(Header);
    SmallVector<Instruction *> Calls;
    MapVector<BasicBlock *, SmallSetVector<BasicBlock *, 2>> Exits;
    for (BasicBlock *BB : L.blocks()) {
      for (Instruction &I : *BB)
        if (isStubCall(I)) {
          Calls.push_back(&I);
        } else if (auto *Read = dyn_cast<LoadInst>(&I); Read && isBudgetAccess(I)) {
          Read->setOperand(LoadInst::getPointerOperandIndex(), Local);
          Read->setVolatile(false);
        } else if (auto *Write = dyn_cast<StoreInst>(&I); Write && isBudgetAccess(I)) {
          Write->setOperand(StoreInst::getPointerOperandIndex(), Local);
          Write->setVolatile(false);
        }
      for (BasicBlock *Next : successors(BB))
        if (!L.contains(Next))
          Exits[Next].insert(BB);
    }
    for (Instruction *Call : Calls) {
      Store(Call);
      Load(Call->getNextNode());
    }
    SmallSetVector<BasicBlock *, 2> Entries;
    for (BasicBlock *Source : predecessors(Header))
      if (!L.contains(Source))
        Entries.insert(Source);
    Load(siteOnEdges(Entries.getArrayRef(), Header));
    for (auto &[Exit, From] : Exits)
      Store(siteOnEdges(From.getArrayRef(), Exit));
  }
  Dominators.recalculate(F);
  PromoteMemToReg({Local}, Dominators);
}

} // namespace nudge
