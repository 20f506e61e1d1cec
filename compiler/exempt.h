// Functions that get no probes, and keeping the optimizer from mixing them with those that do.
#ifndef NUDGE_COMPILER_EXEMPT_H
#define NUDGE_COMPILER_EXEMPT_H

namespace llvm {
class Module;
} // namespace llvm

namespace nudge {

/// Runs before the inliner. Turns NUDGE_NO_PROBES into an attribute, and keeps out of line each
/// function whose boundary matters to the probes.
void markBoundaries(llvm::Module &M);

/// Exempts what may run before thread-local storage is ready, with its callees: ifunc resolvers,
/// and a program's own versions of libc's most basic functions.
void exemptEarlyCode(llvm::Module &M);

/// Exempts the sections of Linux that may not be instrumented.
void exemptKernelSections(llvm::Module &M);

} // namespace nudge

#endif
