// Unicorn, which gives instructions their results. One engine serves every core, in turns.
#ifndef NUDGE_SIM_GUEST_EMULATOR_H
#define NUDGE_SIM_GUEST_EMULATOR_H

#include "guest/memory.h"
#include "isa/instruction.h"

#include <memory>

struct uc_struct;
struct uc_context;

namespace nudge::sim {

/// All of a thread's registers but the program counter.
class Registers {
public:
  /// Of the general registers and the flags.
  uint64_t get(Reg name) const;
  void set(Reg name, uint64_t value);

  uint64_t threadPointer() const;
  void setThreadPointer(uint64_t value);

private:
  friend class Emulator;
  uc_context *context() const;

  std::vector<uint64_t> storage;
};

class Emulator {
public:
  class Observer {
  public:
    /// Returns whether to execute the instruction at `pc`. The one before it is complete.
    virtual bool admit(uint64_t pc) = 0;

  protected:
    ~Observer() = default;
  };

  /// `text` covers the program's code.
  Emulator(Memory &memory, Span text);

  const Registers &initial() const { return initialRegisters; }

  /// Runs until the observer refuses an instruction, and returns null. Or else returns how the last
  /// that it admitted faulted, and `to` is void. Accesses are checked and go in the journal.
  const char *run(const Registers &from, uint64_t pc, Observer &observer, Journal &journal,
                  Registers &to);

  /// Runs `count` instructions that have run before.
  void repeat(const Registers &from, uint64_t pc, uint64_t count, Registers &to);

private:
  struct Hooks;
  const char *execute(const Registers &from, uint64_t pc, Registers &to);
  void stop();

  Memory &memory;
  std::unique_ptr<uc_struct, void (*)(uc_struct *)> engine;
  Registers initialRegisters;
  Observer *observer = nullptr;
  Journal *journal = nullptr;
  const char *fault = nullptr;
  bool stopping = false;
};

} // namespace nudge::sim

#endif
