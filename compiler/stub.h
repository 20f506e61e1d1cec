// How a probe calls the runtime, for each processor.
#ifndef NUDGE_COMPILER_STUB_H
#define NUDGE_COMPILER_STUB_H

#include "llvm/ADT/StringRef.h"

namespace llvm {
class Function;
class InlineAsm;
class Module;
class TargetTransformInfo;
} // namespace llvm

namespace nudge {

/// Says which targets the module's mode supports, unless the module's own is one of them.
llvm::StringRef unmetTarget(const llvm::Module &M);

/// The call of the cheapest stub that saves all that can be live in `F`. It is assembly, which the
/// register allocator does not take for a call, so leaves stay leaves and nothing is spilled.
llvm::InlineAsm *stubCall(const llvm::Function &F, const llvm::TargetTransformInfo &TTI);

} // namespace nudge

#endif
