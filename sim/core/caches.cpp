#include "core/caches.h"

#include <algorithm>
#include <span>

namespace nudge::sim {

struct Caches::Line {
  uint64_t number = never;
  Cycle readyAt = 0;
  uint64_t lastUse = 0;
  bool exclusive = false;
  bool prefetched = false;
};

class Caches::Level {
public:
  Level(uint64_t kib, uint64_t ways)
      : lines(kib * 1024 / lineBytes), ways(ways), setMask(lines.size() / ways - 1) {}

  Line *find(uint64_t number) {
    for (Line &line : setOf(number))
      if (line.number == number)
        return &line;
    return nullptr;
  }

  /// The line itself, or else the least recently used of its set.
  Line &placeFor(uint64_t number) {
    Line *present = find(number);
    return present ? *present : *std::ranges::min_element(setOf(number), {}, &Line::lastUse);
  }

  void touch(Line &line) { line.lastUse = ++uses; }

  void drop(uint64_t number) {
    if (Line *line = find(number))
      *line = {};
  }

  void share(uint64_t number) {
    if (Line *line = find(number))
      line->exclusive = false;
  }

private:
  std::span<Line> setOf(uint64_t number) { return {&lines[(number & setMask) * ways], ways}; }

  std::vector<Line> lines;
  uint64_t ways;
  uint64_t setMask;
  uint64_t uses = 0;
};

struct Caches::Node {
  Level code;
  Level data;
  Level second;
  std::vector<Cycle> missBuffers; // When each is free.

  void drop(uint64_t number) {
    for (Level *level : {&code, &data, &second})
      level->drop(number);
  }
};

Caches::Caches(const Config &config) : config(config), nodes(config.cores + 1) {}

Caches::~Caches() = default;

Caches::Node &Caches::node(unsigned number) {
  if (!nodes[number])
    nodes[number] = std::make_unique<Node>(Node{{config.l1i_kib, config.l1i_ways},
                                                {config.l1d_kib, config.l1d_ways},
                                                {config.l2_kib, config.l2_ways},
                                                std::vector<Cycle>(config.miss_buffers)});
  return *nodes[number];
}

Caches::Line &Caches::fillL2(Node &own, uint64_t number, bool exclusive, Cycle now) {
  Line &line = own.second.placeFor(number);
  const bool present = line.number == number;
  if (!present || (exclusive && !line.exclusive)) {
    Cycle moved = 0;
    for (const std::unique_ptr<Node> &other : nodes) {
      const Line *copy = other && other.get() != &own ? other->second.find(number) : nullptr;
      if (!copy)
        continue;
      // A writer gets its turn with the line before it must give it up.
      moved = std::max(moved, std::max(now, copy->exclusive ? copy->readyAt : 0) +
                                  config.transfer_latency);
      if (exclusive) {
        other->drop(number);
      } else {
        other->second.share(number);
        other->data.share(number);
      }
    }
    const Cycle alone = present ? line.readyAt : now + config.memory_latency;
    if (!present)
      own.drop(line.number);
    line = {.number = number, .readyAt = moved ? moved : alone, .exclusive = exclusive || !moved};
  }
  own.second.touch(line);
  return line;
}

Caches::Line &Caches::fill(Node &own, Level &first, uint64_t number, bool exclusive, Cycle now) {
  Cycle &buffer = *std::ranges::min_element(own.missBuffers);
  const Cycle start = std::max(now, buffer);
  const Line &source = fillL2(own, number, exclusive, start);
  buffer = std::max(start + config.l2_latency, source.readyAt);
  Line &line = first.placeFor(number);
  line = {.number = number, .readyAt = buffer, .exclusive = source.exclusive};
  first.touch(line);
  return line;
}

// Takes no line that another core has, nor a buffer for which it would have to wait.
void Caches::prefetchAfter(Node &own, uint64_t number, Cycle now) {
  for (uint64_t ahead = number + 1; ahead <= number + config.prefetch_lines; ahead++) {
    const auto holdsElsewhere = [&](const std::unique_ptr<Node> &other) {
      return other && other.get() != &own && other->second.find(ahead);
    };
    if (!own.data.find(ahead) && std::ranges::min(own.missBuffers) <= now &&
        std::ranges::none_of(nodes, holdsElsewhere))
      fill(own, own.data, ahead, false, now).prefetched = true;
  }
}

Cycle Caches::accessLine(Node &own, uint64_t number, bool exclusive, Cycle now) {
  Line *line = own.data.find(number);
  const bool streams = line ? line->prefetched : own.data.find(number - 1) != nullptr;
  if (!line || (exclusive && !line->exclusive))
    line = &fill(own, own.data, number, exclusive, now);
  own.data.touch(*line);
  line->prefetched = false;
  const Cycle done = std::max(now + config.l1_latency, line->readyAt);
  if (streams)
    prefetchAfter(own, number, now);
  return done;
}

Cycle Caches::access(unsigned core, Span span, bool exclusive, Cycle now) {
  Node &own = node(core);
  Cycle done = 0;
  for (uint64_t number = span.address / lineBytes; number * lineBytes < span.end(); number++)
    done = std::max(done, accessLine(own, number, exclusive, now));
  return done;
}

Cycle Caches::fetch(unsigned core, uint64_t address, Cycle now) {
  Node &own = node(core);
  Line *line = own.code.find(address / lineBytes);
  if (!line)
    line = &fill(own, own.code, address / lineBytes, false, now);
  own.code.touch(*line);
  return std::max(now, line->readyAt);
}

void Caches::storeFromOutside(Span span, Cycle now) {
  for (uint64_t number = span.address / lineBytes; number * lineBytes < span.end(); number++)
    fillL2(node(config.cores), number, true, now).readyAt = now;
}

} // namespace nudge::sim
