// A system call's arguments, and the memory that they point to.
#ifndef NUDGE_SIM_SYSTEM_CALL_H
#define NUDGE_SIM_SYSTEM_CALL_H

#include "system/scheduler.h"

namespace nudge::sim {

/// Ends a system call with an errno.
struct CallFailure {
  int number;
};

/// Ends the run: the call exists in Linux, but not here in this form.
struct Unsupported {
  std::string detail;
};

/// The result of a part of the kernel, or nothing if the call is not one of its own.
using Answer = std::optional<int64_t>;

class Call {
public:
  Call(Machine &machine, Thread &thread)
      : thread(thread), number(thread.context.registers.get(reg::rax)), machine(machine) {}

  uint64_t operator[](size_t index) const {
    constexpr std::array order{reg::rdi, reg::rsi, reg::rdx, reg::r10, reg::r8, reg::r9};
    return thread.context.registers.get(order.at(index));
  }

  int asInt(size_t index) const { return static_cast<int>((*this)[index]); }

  void require(Span span, int protection) const {
    if (span.size > 0 && !machine.guest.memory.allows(span, protection))
      throw CallFailure{EFAULT};
  }

  std::string readBytes(Span span) const {
    require(span, PROT_READ);
    std::string bytes(span.size, '\0');
    machine.read(span.size ? span.address : 0, bytes.data(), span.size);
    return bytes;
  }

  /// Returns how many it wrote.
  int64_t writeBytes(uint64_t address, std::string_view bytes) const {
    require({address, bytes.size()}, PROT_WRITE);
    if (!bytes.empty())
      machine.write(address, bytes.data(), bytes.size());
    return std::ssize(bytes);
  }

  template <typename Value> Value read(uint64_t address) const {
    Value value;
    require({address, sizeof value}, PROT_READ);
    machine.read(address, &value, sizeof value);
    return value;
  }

  /// Returns 0, which is what most calls then return.
  template <typename Value> int64_t write(uint64_t address, const Value &value) const {
    writeBytes(address, {reinterpret_cast<const char *>(&value), sizeof value});
    return 0;
  }

  Thread &thread;
  const uint64_t number;

private:
  Machine &machine;
};

} // namespace nudge::sim

#endif
