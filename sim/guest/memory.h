// The program's address space, and the speculative accesses that each core has made to it.
//
// Instructions execute when they are fetched, long before they retire. So memory holds what has
// retired, plus the pending stores of one core at a time: the one whose journal is shown.
#ifndef NUDGE_SIM_GUEST_MEMORY_H
#define NUDGE_SIM_GUEST_MEMORY_H

#include "base.h"

#include <array>
#include <cstring>
#include <optional>
#include <sys/mman.h>

namespace nudge::sim {

constexpr uint64_t pageFloor(uint64_t address) {
  return address & ~(pageBytes - 1);
}
constexpr uint64_t pageCeiling(uint64_t address) {
  return pageFloor(address + pageBytes - 1);
}

/// Where things are in the address space.
namespace layout {
constexpr uint64_t stubs = 0x10000;       ///< Code of the handlers that the simulator supplies.
constexpr uint64_t tickCount = 0x11000;   ///< What they count in.
constexpr uint64_t targetTable = 0x20000; ///< The UITT. Only microcode reaches it,
constexpr uint64_t descriptors = 0x30000; ///< and the UPIDs.
constexpr uint64_t program = 0x100000;    ///< The lowest address that is the program's.
constexpr uint64_t end = uint64_t{16} << 30;
constexpr uint64_t stackBytes = 8 << 20; ///< The main thread's, below the end.
} // namespace layout

class Journal;

class Memory {
public:
  Memory();
  ~Memory();
  Memory(const Memory &) = delete;

  uint8_t *at(uint64_t address) { return bytes + address; }

  static bool holds(Span span) {
    return span.address < layout::end && span.size <= layout::end - span.address;
  }

  /// Whether each page of the span is mapped, with these PROT_ bits.
  bool allows(Span span, int protection) const {
    if (!holds(span))
      return false;
    for (uint64_t page = pageFloor(span.address); page < span.end(); page += pageBytes)
      if ((pages[page / pageBytes] & (protection | mapped)) != (protection | mapped))
        return false;
    return true;
  }

  // These take whole pages.
  void map(Span span, int protection);
  void unmap(Span span);
  void zero(Span span);
  bool isFree(Span span) const;
  /// The highest place with room, or 0.
  uint64_t findFree(uint64_t size) const;

  /// Leaves only what has retired.
  void settle();

private:
  friend class Journal;
  static constexpr int mapped = 0x80;

  uint8_t *bytes;
  std::vector<uint8_t> pages;
  Journal *shown = nullptr;
};

/// A core's loads and stores, in program order. Those from `retired` up to `end` are speculative.
class Journal {
public:
  struct Access {
    Span span;       ///< At most 8 bytes.
    uint64_t before; ///< What was loaded, or overwritten.
    uint64_t after;
    bool isStore;
  };

  explicit Journal(Memory &memory) : memory(memory) {}

  const Access &operator[](uint64_t position) const { return accesses[position]; }
  uint64_t end() const { return next; }

  /// Whether one more instruction may not fit, if the accesses from `oldest` on must be kept.
  bool isFull(uint64_t oldest) const { return next - oldest > capacity - mostPerInstruction; }

  /// Puts this core's pending stores in memory. Required before the next three.
  void show();

  uint64_t load(Span span) {
    lastLoad[filterIndex(span.address)] = lastLoad[filterIndex(span.end() - 1)] = next + 1;
    return (accesses[next++] = {span, get(span), 0, false}).before;
  }

  /// For a store that the caller is about to make.
  void noteStore(Span span, uint64_t value) {
    accesses[next++] = {span, get(span), value & maskOf(span), true};
  }

  void store(Span span, uint64_t value) {
    noteStore(span, value);
    put(span, value);
  }

  /// Makes the accesses below `position` final. Calls changed(span) for each store of a new value.
  template <typename Changed> void retire(uint64_t position, Changed changed) {
    while (retired < position) {
      Access &access = accesses[retired++];
      if (!access.isStore)
        continue;
      if (memory.shown != this) {
        memory.settle();
        apply(access);
      }
      if (access.before != access.after)
        changed(access.span);
    }
  }

  /// Undoes the accesses from `position` on.
  void truncate(uint64_t position);

  /// The oldest speculative load of any of these bytes.
  std::optional<uint64_t> findLoad(Span span) const;

  /// Calls run() with memory as these accesses found it, and then undoes what it stored.
  template <typename Run> void revisit(uint64_t from, uint64_t to, Run run) {
    std::vector<uint64_t> present(to - from);
    for (uint64_t i = to; i-- > from;) {
      present[i - from] = get(accesses[i].span);
      if (!accesses[i].isStore)
        put(accesses[i].span, accesses[i].before);
    }
    run();
    for (uint64_t i = from; i < to; i++)
      put(accesses[i].span, present[i - from]);
  }

private:
  friend class Memory;
  static constexpr uint64_t capacity = 16384;
  static constexpr uint64_t mostPerInstruction = 128;
  static constexpr size_t filterSize = 1024;

  static size_t filterIndex(uint64_t address) { return address / lineBytes % filterSize; }
  static uint64_t maskOf(Span span) { return UINT64_MAX >> (64 - 8 * span.size); }

  // The mapping goes on past layout::end, so that a word can be read anywhere.
  uint64_t word(uint64_t address) const {
    uint64_t value;
    std::memcpy(&value, memory.at(address), sizeof value);
    return value;
  }
  uint64_t get(Span span) const { return word(span.address) & maskOf(span); }
  void put(Span span, uint64_t value) { std::memcpy(memory.at(span.address), &value, span.size); }

  void apply(Access &store) {
    store.before = get(store.span);
    put(store.span, store.after);
  }
  void undoFrom(uint64_t position);

  Memory &memory;
  Ring<Access> accesses{capacity};
  uint64_t retired = 0;
  uint64_t next = 0;
  std::array<uint64_t, filterSize> lastLoad{}; // One past the latest load of such a line.
};

} // namespace nudge::sim

#endif
