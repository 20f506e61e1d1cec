// The micro-ops between fetch and retirement: renaming, the queues, the ports, and loads and
// stores.
//
// One ring holds them in program order. Its older part is the reorder buffer, and the rest is on
// its way through the front end. A micro-op's time is known once it issues, so it wakes its
// consumers then. Memory dependences are predicted perfectly.
#ifndef NUDGE_SIM_CORE_WINDOW_H
#define NUDGE_SIM_CORE_WINDOW_H

#include "core/caches.h"
#include "isa/instruction.h"

#include <optional>

namespace nudge::sim {

class Window {
public:
  /// A micro-op, as fetch gives it.
  struct Fetched {
    const Uop *uop;
    uint64_t step;
    Span memory;
    bool endsStep;
    bool mispredicted;
  };

  struct Slot : Fetched {
    Cycle fetchedAt;
    Cycle renamedAt;
    Cycle issuedAt;
    Cycle doneAt;

  private:
    friend class Window;
    static constexpr uint64_t maxLinks = Uop::maxReads + 2;

    // An entry in a producer's list of consumers, which has the youngest first.
    struct Link {
      uint64_t producer;
      uint64_t next; // Position of a consumer * maxLinks + which of its links. 0 ends the list.
    };

    Cycle readyAt;
    uint64_t consumers;
    uint8_t linkCount;
    uint8_t waiting;
    bool heldBack; // It is serial, and not yet the oldest.
    enum class Source : uint8_t { Cache, Store, PartOfStore } source;
    std::array<uint64_t, Uop::maxWrites> replaced; // The earlier producers of what it writes.
    std::array<Link, maxLinks> links;
  };

  Window(const Config &config, Caches &caches, unsigned core);

  /// Each slot of the front end has room for a safepoint beside it.
  static uint64_t capacity(const Config &config) {
    return config.rob_size + 2 * config.fetch_width * config.frontend_depth;
  }

  // Positions. Those of squashed micro-ops are used again.
  uint64_t begin() const { return head; }
  uint64_t end() const { return tail; }
  bool isEmpty() const { return head == tail; }
  const Slot &operator[](uint64_t position) const { return slots[position]; }

  bool canFetch() const { return inFrontEnd < frontEndSlots && tail - renamed < 2 * frontEndSlots; }

  void fetch(const Fetched &fetched, Cycle now) {
    Slot &slot = slots[tail++];
    static_cast<Fetched &>(slot) = fetched;
    inFrontEnd += fetched.uop->takesSlot;
    slot.fetchedAt = now;
    slot.renamedAt = slot.issuedAt = slot.doneAt = never;
  }

  void rename(Cycle now);

  /// Returns the oldest mispredicted branch that has issued.
  const Slot *issue(Cycle now);

  /// Takes the oldest micro-op out, if it is done. The slot is valid until the next fetch().
  const Slot *retire(Cycle now);

  /// Throws away the micro-ops from `step` on, and returns how many had been renamed.
  uint64_t squash(uint64_t step, Cycle now);

  /// When the last squash ends. Nothing is renamed before then.
  Cycle recoveredAt() const { return squashedUntil; }

  /// The next cycle after `now` in which anything can happen here.
  Cycle nextEvent(Cycle now) const;

private:
  struct Store {
    uint64_t position; // Of its address.
    uint64_t step;
    Span memory;
    Cycle writtenAt;
  };
  // The ready micro-ops that can use the same ports, as a heap with the oldest on top.
  struct Group {
    PortSet ports;
    std::vector<uint64_t> ready;
  };
  using Timed = std::pair<Cycle, uint64_t>;

  bool hasRoomFor(const Uop &uop) const;
  void depend(uint64_t position, uint64_t producer);
  void dependOnStore(uint64_t position);
  void enter(uint64_t position, Cycle now);
  void release(uint64_t position, Cycle now);
  void finish(Slot &slot, Cycle doneAt, Cycle now);
  void makeReady(uint64_t position);
  Cycle execute(const Slot &slot, Cycle now);
  void countStore(Span span, int change);
  void writeStores(uint64_t step, Cycle now);
  void leave(Slot &slot);

  const Config &config;
  Caches &caches;
  unsigned core;
  uint64_t frontEndSlots;
  uint64_t inFrontEnd = 0;

  Ring<Slot> slots;
  uint64_t head = 1;
  uint64_t renamed = 1;
  uint64_t tail = 1;
  std::array<uint64_t, 256> producers{}; // By register.
  uint64_t queued = 0;
  uint64_t loads = 0;
  Cycle squashedUntil = 0;

  std::vector<uint64_t> readyNext;
  std::vector<Timed> readyLater; // A heap.
  std::vector<Group> groups;
  uint64_t readyGroups = 0; // A bit for each that is not empty.

  Ring<Store> stores;
  uint64_t storeHead = 0;
  uint64_t storesRetired = 0;
  uint64_t storeTail = 0;
  Cycle storesWrittenAt = 0;
  uint64_t pairableLine = never; // Of the last store, if it had its cycle alone.
  Ring<int> storesByWord{4096};  // Spares most loads the search.
};

} // namespace nudge::sim

#endif
