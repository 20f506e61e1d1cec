// check-probes FILE...: proves of probed IR that
//   - every cycle, in the control flow or through calls, holds a probe, is paid for or has a bound;
//   - no path without a probe is longer than a limit, counting every trip of the bounded loops;
//   - a function whose address is taken has a probe, since a loop without any may call it.
//
// A file holds IR as text, or all that a compiler printed under -mllvm -print-after=nudge.
//
// It shares nothing with the compiler, and reads none of its marks but the one by which a user
// exempts a function. A call that leaves the module counts as one instruction, and may enter any
// function that is visible outside. The returns from a recursion count once.
#include "graph.h"
#include "probes.h"

#include <llvm/AsmParser/Parser.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/InitLLVM.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/SourceMgr.h>

#include <map>
#include <set>

using namespace llvm;

namespace checker {
namespace {

// The compiler promises 16,384 units of work, and counts some instructions as free.
constexpr uint64_t LongestPath = 20000;
constexpr StringLiteral DumpBanner = "*** IR Dump After Place nudge's probes (nudge) ***\n";

bool isChecked(const Function &F) {
  return !F.isDeclarationForLinker() && !F.hasFnAttribute("nudge-no-probes") &&
         !F.hasFnAttribute(Attribute::Naked) && F.getCallingConv() != CallingConv::X86_INTR;
}

// The paths without probes that start at a function's entry.
struct Opening {
  uint64_t Longest = 0;
  std::optional<uint64_t> ToReturn;
  bool CallsOut = false;
};

class Checker {
public:
  explicit Checker(Module &M) : M(M), LibraryFacts(M.getTargetTriple()), Library(LibraryFacts) {}
  bool run();

private:
  class Walk;

  const Opening &opening(Function &F);
  uint64_t ending(Function &F);
  bool mayCallBack(const CallBase &Call) const;
  Probes &probes(Function &F) { return ProbesOf.try_emplace(&F, F, Library).first->second; }
  void report(const Function &F, const Twine &Fault) {
    Faults.insert(("@" + F.getName() + ": " + Fault).str());
  }

  Module &M;
  TargetLibraryInfoImpl LibraryFacts;
  TargetLibraryInfo Library;
  std::map<const Function *, Probes> ProbesOf;
  std::map<const Function *, std::optional<Opening>> Openings; // Empty while it is worked out.
  std::map<const Function *, uint64_t> Endings;
  std::set<std::string> Faults;
};

// Builds and measures the graph of a function: all of it, or what the entry reaches with no probe.
class Checker::Walk {
public:
  Walk(Checker &Owner, Function &F, bool Whole)
      : Owner(Owner), F(F), Found(Owner.probes(F)), Whole(Whole) {
    startOf(F.getEntryBlock());
    while (!Work.empty())
      addBlock(*Work.pop_back_val());
    // longjmp goes back to a setjmp from any call that leaves the module.
    for (Node *Call : CallsOut)
      Call->Next.append(AfterSetjmp);
    Paths.measure([&](const Graph::Nodes &Cycle) { return findBound(Cycle); });
  }

  Graph Paths;
  SmallVector<Node *> Returns;
  SmallVector<Node *> CallsOut;

private:
  Node *startOf(const BasicBlock &Block) {
    Node *&Start = Starts[&Block];
    if (!Start) {
      Start = Paths.add(&Block, 0);
      Work.push_back(&Block);
    }
    return Start;
  }

  Node *append(Node *Last, uint64_t Weight) {
    return Last->Next.emplace_back(Paths.add(Last->Block, Weight));
  }

  void addBlock(const BasicBlock &Block) {
    Node *Last = Starts[&Block];
    for (const Instruction &I : Block) {
      Last->Weight += !isa<PHINode, AllocaInst>(I) && !I.isLifetimeStartOrEnd();
      if (Found.isProbe(I))
        Last = Whole ? Paths.add(&Block, 0) : nullptr;
      else if (const auto *Call = dyn_cast<CallBase>(&I))
        Last = addCall(*Call, Last);
      if (!Last)
        return;
    }
    if (isa<ReturnInst, ResumeInst>(Block.getTerminator()))
      Returns.push_back(Last);
    for (const BasicBlock *Next : successors(&Block)) {
      if (!Found.headsPaidLoop(*Next))
        Last->Next.push_back(startOf(*Next));
      else if (Whole)
        startOf(*Next);
    }
  }

  // Returns the node for what follows the call, if that is part of the graph.
  Node *addCall(const CallBase &Call, Node *Last) {
    auto *Callee = dyn_cast<Function>(Call.getCalledOperand()->stripPointerCastsAndAliases());
    if (!Callee || !isChecked(*Callee) || Callee->isInterposable()) {
      if (Call.hasFnAttr(Attribute::ReturnsTwice))
        return AfterSetjmp.emplace_back(append(Last, 0));
      if (!Owner.mayCallBack(Call))
        return Last;
      CallsOut.push_back(Last);
      return append(Last, 0);
    }

    const Opening &Inner = Owner.opening(*Callee);
    Node *Inside = append(Last, Inner.Longest);
    if (Inner.CallsOut)
      CallsOut.push_back(Inside);
    if (const auto *Invoke = dyn_cast<InvokeInst>(&Call))
      Inside->Next.push_back(startOf(*Invoke->getUnwindDest()));
    if (!Inner.ToReturn && !Whole)
      return nullptr;
    Node *After = Paths.add(Last->Block, 0);
    if (Inner.ToReturn)
      append(Last, *Inner.ToReturn)->Next.push_back(After);
    if (Whole)
      Paths.add(Last->Block, Owner.ending(*Callee))->Next.push_back(After);
    return After;
  }

  std::optional<Bound> findBound(const Graph::Nodes &Cycle) {
    const Loop *L = Found.loops().getLoopFor(Cycle.front()->Block);
    for (const Node *Member : Cycle)
      while (L && !L->contains(Member->Block))
        L = L->getParentLoop();
    const BasicBlock *Block = Cycle.back()->Block;
    if (L && is_contained(Cycle, Starts.lookup(L->getHeader()))) {
      Block = L->getHeader();
      if (uint64_t Trips = Found.mostTrips(*L))
        return Bound{Starts.lookup(Block), Trips};
    }
    Owner.report(F, "the cycle through " + Block->getNameOrAsOperand() +
                        " has no probe, no payment and no bound");
    return std::nullopt;
  }

  Checker &Owner;
  Function &F;
  Probes &Found;
  const bool Whole;
  DenseMap<const BasicBlock *, Node *> Starts;
  SmallVector<const BasicBlock *> Work;
  SmallVector<Node *> AfterSetjmp;
};

bool Checker::mayCallBack(const CallBase &Call) const {
  const Function *Callee = Call.getCalledFunction();
  if (!Callee)
    return !Call.isInlineAsm();
  LibFunc Known{};
  if (Callee->isDeclaration() && Library.getLibFunc(*Callee, Known))
    return Known == LibFunc_qsort;
  return !Callee->isIntrinsic() && !Callee->getName().starts_with("__nudge_v1_");
}

const Opening &Checker::opening(Function &F) {
  auto [At, IsNew] = Openings.try_emplace(&F);
  std::optional<Opening> &Known = At->second;
  if (Known)
    return *Known;
  if (!IsNew) {
    report(F, "it can recur without a probe");
    static const Opening Unknown;
    return Unknown;
  }
  Walk Start(*this, F, /*Whole=*/false);
  Opening Result;
  Result.CallsOut = !Start.CallsOut.empty();
  for (const Node &Step : Start.Paths.nodes())
    Result.Longest = std::max(Result.Longest, Step.FromAnywhere);
  for (const Node *Return : Start.Returns)
    Result.ToReturn = std::max(Result.ToReturn, Return->FromEntry);
  return Known.emplace(Result);
}

// Checks the function's paths, and returns the longest that ends at a return.
uint64_t Checker::ending(Function &F) {
  auto [At, IsNew] = Endings.try_emplace(&F, 0);
  if (!IsNew)
    return At->second;
  Walk All(*this, F, /*Whole=*/true);
  uint64_t Longest = 0;
  for (const Node &Step : All.Paths.nodes())
    Longest = std::max(Longest, Step.FromAnywhere);
  if (Longest > LongestPath)
    report(F, "a path of " + Twine(Longest) + " instructions has no probe");
  for (const Node *Return : All.Returns)
    At->second = std::max(At->second, Return->FromAnywhere);
  return At->second;
}

bool Checker::run() {
  for (Function &F : make_filter_range(M, isChecked)) {
    ending(F);
    const Opening &Start = opening(F);
    if (F.hasAddressTaken() && Start.ToReturn)
      report(F, "its address is taken, and it can return without a probe");
    if ((F.hasAddressTaken() || !F.hasLocalLinkage()) && Start.CallsOut)
      report(F, "it can recur through another module without a probe");
    if (probes(F).raisesBudget())
      report(F, "it can lose a charge, or raise the budget");
  }
  for (const std::string &Fault : Faults)
    errs() << M.getSourceFileName() << ": " << Fault << "\n";
  return Faults.empty();
}

bool checkModule(StringRef Text, StringRef Path) {
  LLVMContext Context;
  SMDiagnostic Error;
  std::unique_ptr<Module> M = parseAssemblyString(Text.str(), Error, Context);
  if (!M) {
    Error.print(Path.str().c_str(), errs());
    return false;
  }
  return !verifyModule(*M, &errs()) && Checker(*M).run();
}

bool checkFile(StringRef Path) {
  auto File = MemoryBuffer::getFileOrSTDIN(Path, /*IsText=*/true);
  if (!File || (*File)->getBufferSize() == 0) {
    errs() << Path << ": " << (File ? "empty" : File.getError().message()) << "\n";
    return false;
  }
  SmallVector<StringRef> Modules;
  (*File)->getBuffer().split(Modules, DumpBanner, -1, /*KeepEmpty=*/false);
  return count_if(Modules, [&](StringRef Text) { return checkModule(Text, Path); }) ==
         std::ssize(Modules);
}

} // namespace
} // namespace checker

int main(int Count, char **Arguments) {
  InitLLVM Init(Count, Arguments);
  cl::list<std::string> Paths(cl::Positional, cl::OneOrMore, cl::desc("<IR files>"));
  cl::ParseCommandLineOptions(Count, Arguments, "Proves that IR has the probes that it needs\n");
  return count_if(Paths, checker::checkFile) == std::ssize(Paths) ? 0 : 1;
}

// TIDY: -isystem /usr/lib/llvm-22/include
