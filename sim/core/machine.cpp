#include "core/machine.h"

namespace nudge::sim {

Machine::Machine(const Program &program, const Config &config, Strategy strategy, uint64_t seed)
    : program(program), config(config), strategy(strategy), seed(seed), random(seed),
      guest(program, config), caches(config) {
  cores.reserve(config.cores);
}

Cycle Machine::nextEvent() const {
  Cycle next = events.empty() ? never : events.begin()->first;
  for (const std::unique_ptr<Core> &core : cores)
    next = std::min(next, core->wakeAt());
  return next;
}

void Machine::run() {
  while (!halted) {
    const Cycle next = nextEvent();
    if (next >= farthest)
      throw Error("the program waits for ever");
    now = next;
    while (!events.empty() && events.begin()->first <= now)
      events.extract(events.begin()).mapped()();
    // A tick may add a core.
    for (size_t id = 0; id < cores.size() && !halted; id++)
      if (cores[id]->wakeAt() <= now)
        cores[id]->tick();
  }
}

void Machine::at(Cycle cycle, std::function<void()> event) {
  events.emplace(std::max(cycle, now + 1), std::move(event));
}

Core &Machine::core(unsigned id) {
  while (cores.size() <= id)
    cores.push_back(std::make_unique<Core>(*this, cores.size()));
  return *cores[id];
}

void Machine::send(const Posting &posting, Cycle began) {
  stats.countRaised(!posting.coalesced);
  stats.slow_path += posting.suppressed;
  if (const std::optional<unsigned> target = posting.notifies)
    at(now + config.ipi_latency, [this, id = *target, began] { core(id).notify(began); });
}

void Machine::stored(Span span, const Core *writer) {
  for (const std::unique_ptr<Core> &core : cores)
    if (core.get() != writer)
      core->snoop(span);
  if (writer && !doorbells.empty())
    if (const auto rung = doorbells.find(span.address); rung != doorbells.end())
      at(now + config.transfer_latency, rung->second);
}

void Machine::read(uint64_t address, void *bytes, uint64_t size) {
  guest.memory.settle();
  std::memcpy(bytes, guest.memory.at(address), size);
}

void Machine::write(uint64_t address, const void *bytes, uint64_t size) {
  guest.memory.settle();
  if (std::memcmp(guest.memory.at(address), bytes, size) == 0)
    return;
  std::memcpy(guest.memory.at(address), bytes, size);
  stored({address, size}, nullptr);
}

uint64_t Machine::load(uint64_t address) {
  uint64_t value = 0;
  read(address, &value, sizeof value);
  return value;
}

void Machine::store(uint64_t address, uint64_t value) {
  caches.storeFromOutside({address, sizeof value}, now);
  write(address, &value, sizeof value);
}

} // namespace nudge::sim
