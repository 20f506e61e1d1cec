// Sends calls of some libc functions to stand-ins.
//
// Interposing on the symbols would need no help from the compiler, but it fails under a host that
// was built without nudge, and it would make dlopen search the wrong caller's RUNPATH.
#ifndef NUDGE_COMPILER_STANDINS_H
#define NUDGE_COMPILER_STANDINS_H

namespace llvm {
class Module;
} // namespace llvm

namespace nudge {

/// For functions that call the program back under a lock, or from a signal.
void redirectCallbacks(llvm::Module &M);

/// For memcpy, memmove and memset of a length that may be long.
void redirectBulkCalls(llvm::Module &M);

} // namespace nudge

#endif
