// The hardware: cores, memory and the clock. A cycle in which nothing can happen is skipped.
#ifndef NUDGE_SIM_CORE_MACHINE_H
#define NUDGE_SIM_CORE_MACHINE_H

#include "core/core.h"
#include "core/trace.h"

#include <functional>
#include <map>

namespace nudge::sim {

class Machine {
public:
  Machine(const Program &program, const Config &config, Strategy strategy, uint64_t seed);

  /// Runs until halt().
  void run();
  void halt() { halted = true; }

  /// Events of one cycle happen in the order in which they were asked for, before the cores' work.
  void at(Cycle cycle, std::function<void()> event);

  /// The next cycle in which anything happens.
  Cycle nextEvent() const;

  /// Cores are made on first use.
  Core &core(unsigned id);

  /// Counts a posted interrupt, and sends its notification if it needs one.
  void send(const Posting &posting, Cycle began);

  /// Tells all but `writer` that these bytes have changed.
  void stored(Span span, const Core *writer);

  // Memory as it has retired, for the kernel and for devices. The addresses must be valid.
  void read(uint64_t address, void *bytes, uint64_t size);
  void write(uint64_t address, const void *bytes, uint64_t size);
  uint64_t load(uint64_t address);
  /// Also takes the line from the cores.
  void store(uint64_t address, uint64_t value);

  bool isTracing() const { return trace && trace->isRecording(now); }

  const Program &program;
  const Config &config;
  const Strategy strategy;
  const uint64_t seed;
  Random random;
  Guest guest;
  Caches caches;
  Stats stats;
  Cycle now = 1;
  Trace *trace = nullptr;

  /// A core has stopped at a system call or at the breakpoint.
  std::function<void(Core &, Context, Kind)> onTrap;
  /// Words whose change by a core a device must know of.
  std::map<uint64_t, std::function<void()>> doorbells;

private:
  std::vector<std::unique_ptr<Core>> cores;
  std::multimap<Cycle, std::function<void()>> events;
  bool halted = false;
};

} // namespace nudge::sim

#endif
