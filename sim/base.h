// What every part of the simulator uses.
#ifndef NUDGE_SIM_BASE_H
#define NUDGE_SIM_BASE_H

#include <bit>
#include <cstdint>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace nudge::sim {

using Cycle = uint64_t;
constexpr Cycle never = UINT64_MAX;
/// Times that a program or a user gives are capped here, so that their sums cannot wrap.
constexpr Cycle farthest = uint64_t{1} << 60;

constexpr uint64_t lineBytes = 64;
constexpr uint64_t pageBytes = 4096;

constexpr uint64_t bit(uint64_t number) {
  return uint64_t{1} << number;
}

/// A failure with a message for the user.
using Error = std::runtime_error;

template <typename... Values> std::string format(const char *pattern, Values... values) {
  std::string text(std::snprintf(nullptr, 0, pattern, values...), '\0');
  std::snprintf(text.data(), text.size() + 1, pattern, values...);
  return text;
}

inline std::string hex(uint64_t value) {
  return format("0x%lx", value);
}

/// Bytes of the program's memory.
struct Span {
  uint64_t address = 0;
  uint64_t size = 0;

  uint64_t end() const { return address + size; }
  bool overlaps(Span other) const { return address < other.end() && other.address < end(); }
  bool contains(Span other) const { return address <= other.address && other.end() <= end(); }
};

/// The latest items of a sequence, by their position in all of it.
template <typename Item> class Ring {
public:
  explicit Ring(size_t least) : items(std::bit_ceil(least)), mask(items.size() - 1) {}

  Item &operator[](uint64_t position) { return items[position & mask]; }
  const Item &operator[](uint64_t position) const { return items[position & mask]; }

private:
  std::vector<Item> items;
  uint64_t mask;
};

/// SplitMix64. The library's distributions differ between its versions, and a seed must not.
class Random {
public:
  explicit Random(uint64_t seed) : state(seed) {}

  uint64_t next() {
    uint64_t value = state += 0x9e3779b97f4a7c15;
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
  }

  std::string bytes(size_t count) {
    std::string drawn(count, '\0');
    for (char &byte : drawn)
      byte = static_cast<char>(next());
    return drawn;
  }

  /// From 0 up to, and without, 1.
  double fraction() { return static_cast<double>(next() >> 11) * 0x1p-53; }

private:
  uint64_t state;
};

} // namespace nudge::sim

#endif
