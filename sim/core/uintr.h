// What user interrupts mean to a program: Intel's tables and instructions, and xUI's additions.
#ifndef NUDGE_SIM_CORE_UINTR_H
#define NUDGE_SIM_CORE_UINTR_H

#include "core/stats.h"
#include "guest/emulator.h"

#include <nudge/xui.h>

#include <bitset>

namespace nudge::sim {

/// The posted-interrupt descriptor (UPID): a word of control, and then the posted requests (PIR).
namespace upid {
constexpr uint64_t outstanding = bit(0);
constexpr uint64_t suppressed = bit(1);
constexpr unsigned destinationShift = 32;
constexpr uint64_t requestsOffset = 8;
constexpr uint64_t bytes = 64;
} // namespace upid

/// An entry of the target table (UITT): a word with the vector, and the address of a descriptor.
namespace uitt {
constexpr uint64_t valid = bit(0);
constexpr unsigned vectorShift = 8;
constexpr uint64_t descriptorOffset = 8;
constexpr uint64_t bytes = 16;
constexpr uint64_t entries = (layout::descriptors - layout::targetTable) / bytes;
} // namespace uitt

constexpr size_t mostDevices = 256;

/// A thread's state that instructions change speculatively.
struct Context {
  Registers registers;
  uint64_t pc = 0;
  bool uif = false; ///< Delivery is allowed.
};

/// The rest, which changes only at retirement. The kernel saves it when it switches threads.
struct UserState {
  uint64_t handler = 0;
  uint64_t descriptor = 0;
  uint64_t requests = 0; ///< UIRR
  std::array<Origin, XUI_VECTORS> origins{};
  Cycle switchedInAt = 0; ///< What was raised before then has reached this core only then.
  bool onlyAtSafepoints = false;
  std::bitset<mostDevices> forwarded; ///< forwarded_active

  struct Timer {
    std::optional<unsigned> vector; ///< Set while the kernel lets the thread use the timer.
    Cycle deadline = never;
    Cycle period = 0;
  } timer;

  /// Returns whether the request is new, and not coalesced with one that waits.
  bool request(unsigned vector, Origin origin);
};

/// What posting a vector came to.
struct Posting {
  bool coalesced = false;
  bool suppressed = false;
  std::optional<unsigned> notifies; ///< A core.
};

/// The steps of senduipi after the table. `words` has load(address) and store(address, value).
template <typename Words> Posting post(Words &&words, uint64_t descriptor, unsigned vector) {
  const uint64_t posted = words.load(descriptor + upid::requestsOffset);
  words.store(descriptor + upid::requestsOffset, posted | bit(vector));
  const uint64_t control = words.load(descriptor);
  Posting posting{.coalesced = (posted & bit(vector)) != 0,
                  .suppressed = (control & upid::suppressed) != 0,
                  .notifies = std::nullopt};
  if (!(control & (upid::outstanding | upid::suppressed)))
    posting.notifies = control >> upid::destinationShift;
  words.store(descriptor, control | (posting.notifies ? upid::outstanding : 0));
  return posting;
}

/// What a microcoded instruction leaves for its retirement to do.
struct Effect {
  uint64_t vectors = 0; ///< That a notification took, or that a delivery serves.
  Posting posting;
};

/// Executes a microcoded instruction or routine. A delivery finds its vector in `effect`. Returns
/// how it faulted, or null.
const char *executeMicrocode(const Instruction &instruction, const UserState &state,
                             const Memory &memory, Journal &journal, Context &context,
                             Effect &effect);

} // namespace nudge::sim

#endif
