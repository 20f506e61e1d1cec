// A NIC and an accelerator. Each writes to a queue in the program's memory, and then interrupts.
#ifndef NUDGE_SIM_SYSTEM_DEVICES_H
#define NUDGE_SIM_SYSTEM_DEVICES_H

#include "system/scheduler.h"

namespace nudge::sim {

/// The calls are those of <nudge/xui.h>, and return -errno on failure.
class Devices {
public:
  Devices(Machine &machine, Scheduler &scheduler) : machine(machine), scheduler(scheduler) {}

  int64_t openNic(uint64_t queue, Cycle meanGap, uint64_t packets);
  int64_t openAccelerator(uint64_t queue, Cycle cycles, Cycle noise);
  int64_t forward(uint64_t id, Thread &thread, unsigned vector);

private:
  struct Device {
    unsigned id;
    uint64_t queue;
    Random random;
    Cycle mean;
    Cycle noise = 0;
    uint64_t packetsLeft = 0;
    uint64_t done = 0;
    bool busy = false;
    Thread *thread = nullptr;
    unsigned vector = 0;
  };

  int64_t open(uint64_t queue, Cycle mean);
  uint64_t programCount(const Device &device);
  void publish(Device &device);
  void awaitPacket(Device &nic);
  void serveNext(Device &accelerator);

  Machine &machine;
  Scheduler &scheduler;
  std::deque<Device> devices;
};

} // namespace nudge::sim

#endif
