// From a stack to the line that is to blame.
#ifndef NUDGE_TOOLS_PROFILE_CAUSE_H
#define NUDGE_TOOLS_PROFILE_CAUSE_H

#include "profile/stack.h"

#include <string>

namespace nudge {

enum class CauseKind : uint8_t {
  Call,       ///< A call of code that nudge did not compile.
  NoProbes,   ///< A function of the program's own that has no probes.
  Disabled,   ///< A section that nudge_disable(0) opens.
  Held,       ///< Code that interrupts wait for: a handler, or a callback under a lock of libc's.
  ProbedCode, ///< Page faults, or instructions far slower than their charge.
  Blocked,    ///< A sleep in the kernel.
};

/// What keeps a thread's handlers from running.
struct Masks {
  uint64_t disabledAt =
      0; ///< The return address of the outermost nudge_disable(0), if one is open.
  bool held = false;
  bool resting = false; ///< The runtime is giving the program its turn after a slow handler.
};

struct Site {
  CauseKind kind = CauseKind::ProbedCode;
  Binary *binary = nullptr; ///< Null if nothing is known of the place.
  uint64_t address = 0;
  std::string callee;
  std::string library; ///< Where the thread was, if that is another file.
  auto operator<=>(const Site &) const = default;
};

/// The innermost frame of the program's own code, and what it calls. Nothing, if the thread is
/// already on its way to its handlers, or is late by the runtime's choice.
std::optional<Site> findSite(Unwinder &unwinder, pid_t pid, const Snapshot &snapshot,
                             const Masks &masks);

} // namespace nudge

#endif
