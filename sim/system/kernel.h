// As much of Linux as computing programs with threads need, and the calls of <nudge/xui.h>.
// Only files come from the host. Time is the machine's, and random bytes come from the seed.
#ifndef NUDGE_SIM_SYSTEM_KERNEL_H
#define NUDGE_SIM_SYSTEM_KERNEL_H

#include "system/devices.h"
#include "system/files.h"

namespace nudge::sim {

class Kernel {
public:
  Kernel(Machine &machine, Input &input);

  /// Serves the system call that a thread has stopped at. The caller then leaves the kernel.
  void serve(Thread &thread);

  int64_t registerHandler(Thread &thread, uint64_t handler);

  Scheduler scheduler;
  Files files;
  std::optional<int> exitStatus;

private:
  Answer handleMemory(const Call &call);
  Answer handleThreads(const Call &call);
  Answer handleTime(const Call &call);
  Answer handleProcess(const Call &call);
  Answer handleInterrupts(const Call &call);

  int64_t moveBreak(uint64_t wanted);
  int64_t map(const Call &call);
  int64_t clone(const Call &call);
  void exitThread(const Call &call);
  int64_t futex(const Call &call);
  int64_t wakeFutex(uint64_t address, uint64_t bits, int64_t most);
  int64_t setAffinity(const Call &call);
  Thread &threadOf(const Call &call, int id);
  Cycle deadlineAt(const Call &call, uint64_t address, bool absolute) const;
  int64_t registerSender(const Call &call);

  Machine &machine;
  Memory &memory;
  Devices devices;
  uint64_t heapEnd;
  uint64_t receivers = 0;
  uint64_t routes = 0;
};

} // namespace nudge::sim

#endif
