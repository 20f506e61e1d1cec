#include "profile/calls.h"

#include <llvm/Support/Endian.h>
#include <llvm/Support/MathExtras.h>

namespace nudge {
namespace {

uint32_t wordAt(const Code &code, uint64_t address) {
  const llvm::StringRef bytes = code.at(address, 4);
  return bytes.empty() ? 0 : llvm::support::endian::read32le(bytes.data());
}

} // namespace

#ifdef __x86_64__

namespace {

// The operand of an instruction that is the opcode and 32 bits of distance from its own end.
std::optional<uint64_t> relative(const Code &code, uint64_t end, llvm::StringRef opcode) {
  if (code.at(end - 4 - opcode.size(), opcode.size()) != opcode)
    return std::nullopt;
  return end + llvm::SignExtend64<32>(wordAt(code, end - 4));
}

} // namespace

std::optional<uint64_t> callBefore(const Code &code, uint64_t returnAddress) {
  if (const auto entry = relative(code, returnAddress, "\xff\x15"))
    return entry;
  return relative(code, returnAddress, "\xe8");
}

// Here a probe is known by its target alone.
bool isProbeCall(const Code & /*code*/, uint64_t /*returnAddress*/) {
  return false;
}

std::optional<uint64_t> jumpAt(const Code &code, uint64_t address) {
  // endbr64, and the bnd prefix.
  for (const llvm::StringRef prefix : {"\xf3\x0f\x1e\xfa", "\xf2"})
    if (code.at(address, prefix.size()) == prefix)
      address += prefix.size();
  return relative(code, address + 6, "\xff\x25");
}

#else

std::optional<uint64_t> callBefore(const Code &code, uint64_t returnAddress) {
  const uint32_t instruction = wordAt(code, returnAddress - 4);
  if ((instruction & 0xfc000000) != 0x94000000) // bl
    return std::nullopt;
  return returnAddress - 4 + (llvm::SignExtend64<26>(instruction) * 4);
}

// Linkers rewrite the load of the stub's address in several ways, but leave the `blr x16`.
bool isProbeCall(const Code &code, uint64_t returnAddress) {
  return wordAt(code, returnAddress - 4) == 0xd63f0200;
}

std::optional<uint64_t> jumpAt(const Code &code, uint64_t address) {
  if (wordAt(code, address) == 0xd503245f) // bti c
    address += 4;
  const uint32_t adrp = wordAt(code, address);
  const uint32_t ldr = wordAt(code, address + 4);
  if ((adrp & 0x9f000000) != 0x90000000 || (ldr & 0xffc00000) != 0xf9400000)
    return std::nullopt;
  const uint64_t pages = llvm::SignExtend64<21>(((adrp >> 3) & 0x1ffffc) | ((adrp >> 29) & 3));
  return (((address >> 12) + pages) << 12) + (uint64_t{(ldr >> 10) & 0xfff} * 8);
}

#endif

} // namespace nudge
