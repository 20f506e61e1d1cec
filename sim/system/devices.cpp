#include "system/devices.h"

#include <cmath>

namespace nudge::sim {
namespace {

constexpr Cycle longestMean = bit(40);

} // namespace

int64_t Devices::open(uint64_t queue, Cycle mean) {
  if (!machine.guest.memory.allows({queue, sizeof(xui_queue)}, PROT_READ | PROT_WRITE))
    return -EFAULT;
  if (mean == 0 || mean > longestMean)
    return -EINVAL;
  if (devices.size() == mostDevices)
    return -ENOSPC;
  const auto id = static_cast<unsigned>(devices.size());
  devices.push_back(
      {.id = id, .queue = queue, .random = Random(machine.seed ^ Random(id).next()), .mean = mean});
  return id;
}

uint64_t Devices::programCount(const Device &device) {
  return machine.load(device.queue + offsetof(xui_queue, program));
}

void Devices::publish(Device &device) {
  using Slot = xui_queue::xui_slot;
  const uint64_t slot =
      device.queue + offsetof(xui_queue, slots) + device.done % XUI_QUEUE_SLOTS * sizeof(Slot);
  machine.store(slot + offsetof(Slot, cycle), machine.now);
  machine.store(slot + offsetof(Slot, data), device.random.next());
  machine.store(device.queue + offsetof(xui_queue, device), ++device.done);
  if (device.thread)
    machine.at(machine.now + machine.config.ipi_latency, [this, &device] {
      if (device.thread->state != Thread::State::Ended)
        scheduler.forward(device.id, *device.thread, device.vector);
    });
}

void Devices::awaitPacket(Device &nic) {
  if (nic.packetsLeft-- == 0)
    return;
  const double gap = -std::log1p(-nic.random.fraction()) * static_cast<double>(nic.mean);
  machine.at(machine.now + std::llround(gap), [this, &nic] {
    const uint64_t dropped = nic.queue + offsetof(xui_queue, dropped);
    if (nic.done - programCount(nic) < XUI_QUEUE_SLOTS)
      publish(nic);
    else
      machine.store(dropped, machine.load(dropped) + 1);
    awaitPacket(nic);
  });
}

int64_t Devices::openNic(uint64_t queue, Cycle meanGap, uint64_t packets) {
  const int64_t id = open(queue, meanGap);
  if (id >= 0) {
    devices.back().packetsLeft = packets;
    awaitPacket(devices.back());
  }
  return id;
}

void Devices::serveNext(Device &accelerator) {
  if (accelerator.busy || accelerator.done >= programCount(accelerator))
    return;
  accelerator.busy = true;
  const Cycle cycles = accelerator.mean - accelerator.noise +
                       accelerator.random.next() % (2 * accelerator.noise + 1);
  machine.at(machine.now + cycles, [this, &accelerator] {
    accelerator.busy = false;
    publish(accelerator);
    serveNext(accelerator);
  });
}

int64_t Devices::openAccelerator(uint64_t queue, Cycle cycles, Cycle noise) {
  const int64_t id = noise > cycles ? -EINVAL : open(queue, cycles);
  if (id >= 0) {
    Device &accelerator = devices.back();
    accelerator.noise = noise;
    machine.doorbells[queue + offsetof(xui_queue, program)] = [this, &accelerator] {
      serveNext(accelerator);
    };
  }
  return id;
}

int64_t Devices::forward(uint64_t id, Thread &thread, unsigned vector) {
  if (id >= devices.size())
    return -ENODEV;
  Device &device = devices[id];
  if (device.thread && device.thread != &thread)
    return -EBUSY;
  device.thread = &thread;
  device.vector = vector;
  thread.interrupts.forwarded.set(id);
  return 0;
}

} // namespace nudge::sim
