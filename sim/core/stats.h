// What a run measures, over all cores.
#ifndef NUDGE_SIM_CORE_STATS_H
#define NUDGE_SIM_CORE_STATS_H

#include "base.h"

namespace nudge::sim {

/// How a request came. For a timer or a device, the three are the same, unless its thread was out.
struct Origin {
  Cycle sent = 0;    ///< senduipi began.
  Cycle arrived = 0; ///< The core's APIC had it.
  Cycle noticed = 0; ///< Microcode cleared ON.

  static Origin at(Cycle cycle) { return {cycle, cycle, cycle}; }
};

struct Delivery {
  Origin origin;
  Cycle started; ///< Microcode jumped to the handler.
  Cycle retired; ///< That jump retired.
};

// X(name)
#define NUDGE_SIM_COUNTERS(X)                                                                      \
  X(instructions)   /* Retired, with those of handlers. */                                         \
  X(squashed_uops)  /* Renamed, and then thrown away. */                                           \
  X(mispredictions) /* Of branches that retired. */                                                \
  X(order_clears)   /* Squashes because another core changed what a load had read. */              \
  X(raised)         /* Each of these is coalesced, delivered, or still pending. */                 \
  X(coalesced)                                                                                     \
  X(delivered)                                                                                     \
  X(pending)                                                                                       \
  X(reinjected) /* Deliveries that were squashed, and began again. */                              \
  X(slow_path)  /* Raised for a thread that was switched out. */                                   \
  X(migrations)

struct Stats {
#define NUDGE_SIM_COUNTER(name) uint64_t name = 0;
  NUDGE_SIM_COUNTERS(NUDGE_SIM_COUNTER)
#undef NUDGE_SIM_COUNTER

  std::vector<Delivery> deliveries;
  uint64_t returns = 0;
  Cycle returnCycles = 0; ///< From the first micro-op of each uiret to its last.

  void countRaised(bool isNew) {
    raised++;
    coalesced += !isNew;
  }
};

} // namespace nudge::sim

#endif
