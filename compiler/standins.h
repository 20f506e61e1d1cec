// Sends calls of some functions to stand-ins.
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

/// Runs before the optimizer, which turns some loops into calls of strlen. Those are then the calls
/// without this mark.
void markWrittenCalls(llvm::Module &M);

/// For memcpy, memmove and memset of a length that may be long, and a strlen that was a loop.
void redirectBulkCalls(llvm::Module &M);

/// For nudge_enable(0) at the end of a section that calls nothing. Only probed code has run there,
/// so the budget shows whether a handler may have fallen due, and the clock need not be read.
void redirectShortSections(llvm::Module &M);

} // namespace nudge

#endif
