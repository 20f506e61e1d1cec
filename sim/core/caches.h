// The time of memory accesses. Each core has L1 caches inside a private L2, and there is no L3. A
// line comes from the L2, from another core, or from memory. The caches hold no data.
#ifndef NUDGE_SIM_CORE_CACHES_H
#define NUDGE_SIM_CORE_CACHES_H

#include "config.h"

#include <memory>

namespace nudge::sim {

class Caches {
public:
  explicit Caches(const Config &config);
  ~Caches();

  // Each returns when the access is done.
  Cycle fetch(unsigned core, uint64_t address, Cycle now);
  Cycle access(unsigned core, Span span, bool exclusive, Cycle now);

  /// A store by a device, or by a core that is not simulated. A reader pays for a move.
  void storeFromOutside(Span span, Cycle now);

private:
  class Level;
  struct Line;
  struct Node;

  Node &node(unsigned number);
  Cycle accessLine(Node &own, uint64_t number, bool exclusive, Cycle now);
  Line &fill(Node &own, Level &first, uint64_t number, bool exclusive, Cycle now);
  Line &fillL2(Node &own, uint64_t number, bool exclusive, Cycle now);
  void prefetchAfter(Node &own, uint64_t number, Cycle now);

  const Config &config;
  std::vector<std::unique_ptr<Node>> nodes; // The last is the outside. Made on first use.
};

} // namespace nudge::sim

#endif
