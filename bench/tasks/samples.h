#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

// Keeps the first so many values, and never allocates while it does.
class Samples {
public:
  explicit Samples(size_t capacity) : values(capacity) {}

  void add(int64_t value) {
    if (!full())
      values[count++] = value;
  }

  bool full() const { return count == values.size(); }

  int64_t percentile(size_t percent) {
    values.resize(count);
    std::ranges::sort(values);
    return values.at(count * percent / 100);
  }

private:
  std::vector<int64_t> values;
  size_t count = 0;
};
