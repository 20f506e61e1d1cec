#include "core/window.h"

#include <functional>

namespace nudge::sim {
namespace {

using Role = Uop::Role;

constexpr uint64_t wordBytes = 8;
// What a load adds when a store has only a part of its bytes, and must be written first.
constexpr Cycle failedForwardCycles = 14;

template <typename Item> void pushHeap(std::vector<Item> &heap, Item item) {
  heap.push_back(item);
  std::push_heap(heap.begin(), heap.end(), std::greater());
}

template <typename Item> Item popHeap(std::vector<Item> &heap) {
  std::pop_heap(heap.begin(), heap.end(), std::greater());
  const Item least = heap.back();
  heap.pop_back();
  return least;
}

template <typename Item, typename Test> void eraseFromHeap(std::vector<Item> &heap, Test test) {
  std::erase_if(heap, test);
  std::make_heap(heap.begin(), heap.end(), std::greater());
}

// The ports of one cycle. A micro-op moves to another port, if that makes room for the next.
class Matching {
public:
  bool add(PortSet ports) {
    visited = 0;
    return place(ports);
  }

private:
  bool place(PortSet ports) {
    if (const PortSet free = ports & ~taken) {
      taken |= std::bit_floor(free);
      choices[std::bit_width(free) - 1] = ports;
      return true;
    }
    while (const PortSet rest = ports & ~visited) {
      const int port = std::countr_zero(rest);
      visited |= PortSet{1} << port;
      if (place(choices[port])) {
        choices[port] = ports;
        return true;
      }
    }
    return false;
  }

  PortSet taken = 0;
  PortSet visited = 0;
  std::array<PortSet, 32> choices; // Of the micro-op on each port that is taken.
};

} // namespace

Window::Window(const Config &config, Caches &caches, unsigned core)
    : config(config), caches(caches), core(core),
      frontEndSlots(config.fetch_width * config.frontend_depth), slots(capacity(config)),
      stores(config.sq_size) {}

bool Window::hasRoomFor(const Uop &uop) const {
  return renamed - head < config.rob_size && (!uop.ports || queued < config.iq_size) &&
         (uop.role != Role::Load || loads < config.lq_size) &&
         (uop.role != Role::StoreAddress || storeTail - storeHead < config.sq_size);
}

void Window::depend(uint64_t position, uint64_t producer) {
  if (producer < head)
    return;
  Slot &slot = slots[position];
  Slot &source = slots[producer];
  if (source.doneAt != never) {
    slot.readyAt = std::max(slot.readyAt, source.doneAt);
    return;
  }
  slot.links[slot.linkCount] = {producer, source.consumers};
  source.consumers = position * Slot::maxLinks + slot.linkCount++;
  slot.waiting++;
}

void Window::countStore(Span span, int change) {
  for (uint64_t word = span.address / wordBytes; word * wordBytes < span.end(); word++)
    storesByWord[word] += change;
}

void Window::dependOnStore(uint64_t position) {
  Slot &load = slots[position];
  load.source = Slot::Source::Cache;
  bool mayOverlap = false;
  for (uint64_t word = load.memory.address / wordBytes; word * wordBytes < load.memory.end();
       word++)
    mayOverlap |= storesByWord[word] != 0;
  for (uint64_t i = storeTail; mayOverlap && i-- > storeHead;) {
    const Store &store = stores[i];
    if (!store.memory.overlaps(load.memory))
      continue;
    load.source =
        store.memory.contains(load.memory) ? Slot::Source::Store : Slot::Source::PartOfStore;
    depend(position, store.position - 1);
    depend(position, store.position);
    return;
  }
}

void Window::enter(uint64_t position, Cycle now) {
  Slot &slot = slots[position];
  const Uop &uop = *slot.uop;
  slot.renamedAt = now;
  slot.readyAt = now + (uop.ports != 0);
  slot.consumers = 0;
  slot.linkCount = 0;
  slot.heldBack = uop.serial;
  slot.waiting = 1 + uop.serial;
  queued += uop.ports != 0;

  for (const Reg read : uop.reads)
    depend(position, producers[read]);
  if (uop.role == Role::Load) {
    loads++;
    dependOnStore(position);
  } else if (uop.role == Role::StoreAddress) {
    stores[storeTail++] = {position, slot.step, slot.memory, never};
    countStore(slot.memory, 1);
  }
  uint64_t *replaced = slot.replaced.data();
  for (const Reg written : uop.writes)
    *replaced++ = std::exchange(producers[written], position);
  release(position, now);
}

void Window::rename(Cycle now) {
  for (; storeHead < storesRetired && stores[storeHead].writtenAt <= now; storeHead++)
    countStore(stores[storeHead].memory, -1);
  if (now < squashedUntil)
    return;
  for (uint64_t width = config.decode_width; width > 0 && renamed < tail;) {
    const Slot &slot = slots[renamed];
    if (slot.fetchedAt + config.frontend_depth > now || !hasRoomFor(*slot.uop))
      break;
    width -= slot.uop->takesSlot;
    inFrontEnd -= slot.uop->takesSlot;
    enter(renamed++, now);
  }
}

// One thing less to wait for.
void Window::release(uint64_t position, Cycle now) {
  Slot &slot = slots[position];
  if (--slot.waiting > 0)
    return;
  if (!slot.uop->ports) {
    slot.issuedAt = slot.readyAt;
    finish(slot, slot.readyAt + slot.uop->latency, now);
  } else if (slot.readyAt <= now + 1) {
    readyNext.push_back(position);
  } else {
    pushHeap(readyLater, {slot.readyAt, position});
  }
}

void Window::finish(Slot &slot, Cycle doneAt, Cycle now) {
  slot.doneAt = doneAt;
  for (uint64_t link = slot.consumers; link != 0;) {
    const uint64_t position = link / Slot::maxLinks;
    Slot &consumer = slots[position];
    link = consumer.links[link % Slot::maxLinks].next;
    consumer.readyAt = std::max(consumer.readyAt, doneAt);
    release(position, now);
  }
}

void Window::makeReady(uint64_t position) {
  const PortSet ports = slots[position].uop->ports;
  const size_t group = std::ranges::find(groups, ports, &Group::ports) - groups.begin();
  if (group == groups.size())
    groups.push_back({ports, {}});
  pushHeap(groups[group].ready, position);
  readyGroups |= bit(group);
}

Cycle Window::execute(const Slot &slot, Cycle now) {
  const Uop &uop = *slot.uop;
  if (uop.role != Role::Load)
    return now + uop.latency;
  if (slot.source == Slot::Source::PartOfStore)
    return now + config.l1_latency + uop.latency + failedForwardCycles;
  // The store's own micro-ops took one cycle of the forwarding.
  if (slot.source == Slot::Source::Store || slot.memory.size == 0)
    return now + std::max<Cycle>(config.l1_latency - 1, 1) + uop.latency;
  return caches.access(core, slot.memory, uop.exclusive, now) + uop.latency;
}

const Window::Slot *Window::issue(Cycle now) {
  for (const uint64_t position : readyNext)
    makeReady(position);
  readyNext.clear();
  while (!readyLater.empty() && readyLater.front().first <= now)
    makeReady(popHeap(readyLater).second);

  const Slot *mispredicted = nullptr;
  Matching matching;
  uint64_t candidates = readyGroups;
  for (uint64_t width = config.issue_width; width > 0 && candidates;) {
    size_t chosen = std::countr_zero(candidates);
    for (uint64_t rest = candidates; (rest &= rest - 1);)
      if (const size_t other = std::countr_zero(rest);
          groups[other].ready.front() < groups[chosen].ready.front())
        chosen = other;
    Group &group = groups[chosen];
    if (!matching.add(group.ports)) {
      candidates &= ~bit(chosen);
      continue;
    }

    width--;
    Slot &slot = slots[popHeap(group.ready)];
    if (group.ready.empty()) {
      readyGroups &= ~bit(chosen);
      candidates &= ~bit(chosen);
    }
    queued--;
    slot.issuedAt = now;
    finish(slot, execute(slot, now), now);
    if (slot.mispredicted && !mispredicted)
      mispredicted = &slot;
  }
  return mispredicted;
}

// Each store asks for its line at once, and they are written in order: two a cycle in one line.
void Window::writeStores(uint64_t step, Cycle now) {
  for (; storesRetired < storeTail && stores[storesRetired].step == step; storesRetired++) {
    Store &store = stores[storesRetired];
    const bool pairs = pairableLine == store.memory.address / lineBytes;
    pairableLine = pairs ? never : store.memory.address / lineBytes;
    store.writtenAt = storesWrittenAt =
        std::max(storesWrittenAt + !pairs, caches.access(core, store.memory, true, now));
  }
}

const Window::Slot *Window::retire(Cycle now) {
  if (head == renamed)
    return nullptr;
  Slot &slot = slots[head];
  if (slot.heldBack) {
    slot.heldBack = false;
    slot.readyAt = std::max({slot.readyAt, now, storesWrittenAt});
    release(head, now - 1);
  }
  if (slot.doneAt > now)
    return nullptr;
  head++;
  loads -= slot.uop->role == Role::Load;
  if (slot.endsStep)
    writeStores(slot.step, now);
  return &slot;
}

// Undoes enter() for the youngest micro-op.
void Window::leave(Slot &slot) {
  const Uop &uop = *slot.uop;
  queued -= uop.ports && slot.issuedAt == never;
  loads -= uop.role == Role::Load;
  const uint64_t *replaced = slot.replaced.data();
  for (const Reg written : uop.writes)
    producers[written] = *replaced++;
  while (slot.linkCount > 0)
    if (const Slot::Link &link = slot.links[--slot.linkCount]; link.producer >= head)
      slots[link.producer].consumers = link.next;
}

uint64_t Window::squash(uint64_t step, Cycle now) {
  uint64_t count = 0;
  for (; tail > head && slots[tail - 1].step >= step; tail--)
    if (tail == renamed) {
      leave(slots[--renamed]);
      count++;
    } else {
      inFrontEnd -= slots[tail - 1].uop->takesSlot;
    }
  for (; storeTail > storesRetired && stores[storeTail - 1].step >= step; storeTail--)
    countStore(stores[storeTail - 1].memory, -1);

  const auto isGone = [this](uint64_t position) { return position >= tail; };
  std::erase_if(readyNext, isGone);
  eraseFromHeap(readyLater, [&](const Timed &timed) { return isGone(timed.second); });
  for (size_t index = 0; index < groups.size(); index++) {
    eraseFromHeap(groups[index].ready, isGone);
    if (groups[index].ready.empty())
      readyGroups &= ~bit(index);
  }
  squashedUntil =
      std::max(squashedUntil, now) + (count + config.squash_width - 1) / config.squash_width;
  return count;
}

Cycle Window::nextEvent(Cycle now) const {
  if (readyGroups || !readyNext.empty() || (head < renamed && slots[head].heldBack))
    return now + 1;
  Cycle next = readyLater.empty() ? never : readyLater.front().first;
  if (head < renamed)
    next = std::min(next, slots[head].doneAt);
  if (renamed < tail && hasRoomFor(*slots[renamed].uop))
    next =
        std::min(next, std::max(slots[renamed].fetchedAt + config.frontend_depth, squashedUntil));
  else if (renamed < tail && storeHead < storesRetired)
    next = std::min(next, stores[storeHead].writtenAt);
  return std::max(next, now + 1);
}

} // namespace nudge::sim
