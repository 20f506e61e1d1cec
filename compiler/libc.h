// What the compiler knows of the C and C++ libraries, whose code has no probes.
#ifndef NUDGE_COMPILER_LIBC_H
#define NUDGE_COMPILER_LIBC_H

#include "llvm/ADT/StringRef.h"

#include <optional>

namespace nudge {

/// A library function that does not call back into the program.
struct LibraryFunction {
  unsigned Cost; ///< Of a typical call, in units of work.
  bool Sleeps;

  static constexpr unsigned SystemCallCost = 6000;
  bool entersKernel() const { return Sleeps || Cost >= SystemCallCost; }
};

/// memcpy, strlen and the like, on the short input that is usual.
inline constexpr LibraryFunction ShortStringCall = {64, false};

std::optional<LibraryFunction> findLibraryFunction(llvm::StringRef Name);

/// Whether a function that is declared but not defined belongs to the C++ library. It has no
/// probes, but it may call back.
bool isStandardLibrary(llvm::StringRef Name);

/// Whether a function of this name, if the program defines it, is the way into an allocator.
bool isAllocatorEntry(llvm::StringRef Name);

} // namespace nudge

#endif
