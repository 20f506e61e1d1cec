// The kernel's threads, and its part in user interrupts: what it does as a thread leaves a core and
// comes back. The kernel runs no instructions. Its work takes a fixed number of cycles.
#ifndef NUDGE_SIM_SYSTEM_SCHEDULER_H
#define NUDGE_SIM_SYSTEM_SCHEDULER_H

#include "core/machine.h"

namespace nudge::sim {

struct Thread {
  enum class State : uint8_t { Ready, Running, Waiting, Ended };

  uint64_t id = 0;
  State state = State::Waiting;
  unsigned core = 0; ///< The last that it ran on.
  bool hasRun = false;
  uint64_t affinity = UINT64_MAX;
  // These two are valid while the thread is in the kernel, or off its core.
  Context context{};
  UserState interrupts{};

  uint64_t futex = 0; ///< That it waits on.
  uint64_t futexBits = 0;
  Cycle wakeAt = never;
  uint64_t clearOnExit = 0;
};

class Scheduler {
public:
  static constexpr uint64_t firstId = 1000;

  explicit Scheduler(Machine &machine) : machine(machine), seats(machine.config.cores) {}

  /// The thread starts at the next dispatch().
  Thread &create(const Context &context);

  /// Null if there is no such thread, or it has ended.
  Thread *find(uint64_t id);

  std::deque<Thread> &all() { return threads; }

  /// A core has stopped, to run the kernel for its thread.
  Thread &enter(Core &core, Context context);

  /// Goes back to the thread, or to another if it cannot go on here, and dispatches.
  void leave(Thread &thread, Cycle cycles);

  /// Interrupts a running thread, calls work() in the kernel, and leaves.
  void interrupt(Thread &thread, const std::function<void()> &work);

  /// Until wake(), or else until `deadline`, when the system call returns `timedOut`.
  void sleep(Thread &thread, Cycle deadline, int64_t timedOut);
  void wake(Thread &thread);

  /// Gives the core to a thread that waits for it, if there is one.
  void yield(Thread &thread);

  /// Gives idle cores to ready threads.
  void dispatch();

  /// A device's interrupt, which is forwarded to this thread.
  void forward(unsigned device, Thread &thread, unsigned vector);

  /// Requests that are posted or in UIRR.
  uint64_t countPending();

private:
  struct Seat {
    Thread *thread = nullptr;
    Cycle sliceEnd = never;
  };

  void switchOut(Thread &thread);
  void switchIn(Thread &thread, unsigned core);
  void startSlice(unsigned core, Cycle from);
  bool isWanted(unsigned core) const;

  Machine &machine;
  std::deque<Thread> threads;
  std::deque<Thread *> ready;
  std::vector<Seat> seats;
};

} // namespace nudge::sim

#endif
