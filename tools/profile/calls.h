// Just enough decoding of the native instruction set to see where a call goes.
#ifndef NUDGE_TOOLS_PROFILE_CALLS_H
#define NUDGE_TOOLS_PROFILE_CALLS_H

#include <llvm/ADT/StringRef.h>

#include <cstdint>
#include <optional>

namespace nudge {

/// The bytes of a section, and the address of the first.
struct Code {
  uint64_t address = 0;
  llvm::StringRef bytes;
  bool isPlt = false;

  /// Nothing, if they are not all in the section.
  llvm::StringRef at(uint64_t start, uint64_t size) const {
    const llvm::StringRef part = bytes.substr(start - address, size);
    return part.size() == size ? part : llvm::StringRef();
  }
};

/// For the call that returns to an address: its target, or the GOT entry that holds its target.
std::optional<uint64_t> callBefore(const Code &code, uint64_t returnAddress);

/// Whether the call that returns to an address has a form that only a probe uses.
bool isProbeCall(const Code &code, uint64_t returnAddress);

/// For a PLT entry: the GOT entry that it jumps through.
std::optional<uint64_t> jumpAt(const Code &code, uint64_t address);

} // namespace nudge

#endif
