// One out-of-order core: fetch, retirement, and the three ways to take an interrupt.
//
// Every way ends with fetch putting microcode in the stream, between two instructions. They differ
// in when it may:
//   flush   after retirement has thrown away all that is in flight
//   drain   after fetch has stopped, and all that is in flight has retired
//   track   at once
// A request stays pending until its microcode retires. So microcode that is squashed, as on a wrong
// path, is injected again with no more ado, and in safepoint mode waits for another safepoint.
#ifndef NUDGE_SIM_CORE_CORE_H
#define NUDGE_SIM_CORE_CORE_H

#include "core/stream.h"
#include "core/window.h"

namespace nudge::sim {

class Machine;

enum class Strategy : uint8_t { Flush, Drain, Track };

class Core {
public:
  Core(Machine &machine, unsigned id);

  /// Runs a thread, after `delay` cycles in the kernel.
  void start(const Context &context, Cycle delay);

  /// Throws away what has not retired, and returns the thread.
  Context stop();

  /// The cycle in which tick() must next be called.
  Cycle wakeAt() const { return nextTick; }
  void tick();

  /// The notification of a posted interrupt has arrived.
  void notify(Cycle sent);

  /// A request that goes straight to UIRR.
  void raise(unsigned vector, Cycle at);

  /// Another core, a device or the kernel has changed these bytes.
  void snoop(Span span);

  /// Notifications and deliveries since the program last retired an instruction of its own.
  uint64_t routinesInARow() const { return inARow; }

  const unsigned id;
  UserState state; ///< Of the running thread.

private:
  bool isPending() const { return notification || state.requests; }
  uint64_t deliverable(const Step &before);
  bool wantsMicrocode(const Step &before);
  void fireTimer();
  void flushIfWanted();
  bool takeInterrupt();

  void squash(uint64_t step, Cycle fetchAgainAt);
  void trace(uint64_t position, bool squashed);

  void releaseFetch();
  bool beginStep(bool &redirected);
  void fetch();

  void retire();
  void retireStep();
  void retireMicrocode(const Step &step);
  void retireAlone(const Instruction &instruction);
  void setTimer(const Context &context, const Instruction &instruction);
  [[noreturn]] void fail(const char *what, uint64_t pc, const Instruction &instruction) const;
  void wake();

  Machine &machine;
  const Config &config;
  Stream stream;
  Window window;
  bool running = false;
  Cycle nextTick = never;
  Cycle stalledUntil = 0; // In the kernel, or at the end of senduipi.

  uint64_t fetchStep = 0;
  size_t fetchUop = 0;
  uint64_t fetchLine = never;
  Cycle fetchAt = 0;
  bool fetchStarved = false;      // It waits for something to retire.
  std::optional<uint64_t> holder; // The micro-op that fetch waits for.

  std::optional<Origin> notification;
  std::optional<uint64_t> notifying; // Steps of microcode that have not retired.
  std::optional<uint64_t> delivering;
  bool cleared = false; // A flush or a drain has made way for microcode.
  uint64_t inARow = 0;
  std::array<Cycle, static_cast<size_t>(Uop::Mark::Count)> marks{};
};

} // namespace nudge::sim

#endif
