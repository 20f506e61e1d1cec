// A static x86-64 executable: its file, its start in memory, and its decoded instructions.
#ifndef NUDGE_SIM_GUEST_PROGRAM_H
#define NUDGE_SIM_GUEST_PROGRAM_H

#include "guest/memory.h"
#include "isa/decoder.h"

#include <elf.h>
#include <unordered_map>

namespace nudge::sim {

class Program {
public:
  /// Throws if the file is not one that can be simulated.
  explicit Program(const std::string &path);

  const std::string &path() const { return name; }
  uint64_t entry() const { return base + header.e_entry; }
  Span text() const { return code; }
  uint64_t heapStart() const { return top; }

  /// Whether clang compiled any part of it, and said so in its .comment section.
  bool namesClang() const { return file.find("clang version ") != std::string::npos; }

  /// The address of a function, or 0.
  uint64_t find(std::string_view function) const;

  /// As "0x401234 in main".
  std::string describe(uint64_t pc) const;

  /// Maps the segments and the stack, and returns the stack pointer.
  uint64_t load(Memory &memory, const std::vector<std::string> &arguments, Random &random) const;

private:
  struct Function {
    std::string name;
    Span span;
  };

  [[noreturn]] void reject(const std::string &why) const;
  std::string_view bytesAt(uint64_t offset, uint64_t size) const;
  template <typename Record> Record recordAt(uint64_t offset, uint64_t index = 0) const;
  void readSegments();
  void readFunctions();

  std::string name;
  std::string file;
  Elf64_Ehdr header{};
  uint64_t base = 0;
  uint64_t top = 0;
  Span code;
  std::vector<Elf64_Phdr> segments;
  std::vector<Function> functions;
};

class Code {
public:
  Code(Memory &memory, const Config &config);

  /// Where there is no code, the instruction has a size of 0.
  const Instruction &at(uint64_t pc) {
    const Instruction *&cached = recent[pc];
    if (!cached || cached->pc != pc)
      cached = &find(pc);
    return *cached;
  }

  /// There is at most one breakpoint. 0 clears it.
  void breakAt(uint64_t pc);

  const Instruction notify;
  const Instruction deliver;

private:
  const Instruction &find(uint64_t pc);

  Memory &memory;
  Decoder decoder;
  Instruction breakpoint;
  std::unordered_map<uint64_t, Instruction> decoded;
  Ring<const Instruction *> recent{16384};
};

} // namespace nudge::sim

#endif
