// The lives of the micro-ops around one interrupt, for a picture.
#ifndef NUDGE_SIM_CORE_TRACE_H
#define NUDGE_SIM_CORE_TRACE_H

#include "core/stats.h"

#include <deque>
#include <optional>

namespace nudge::sim {

class Trace {
public:
  enum class Part : uint8_t { Program, Notification, Delivery, Handler };

  struct Row {
    unsigned core;
    uint64_t position;
    Part part;
    bool squashed;
    Cycle fetchedAt;
    Cycle renamedAt;
    Cycle issuedAt;
    Cycle doneAt;
    Cycle leftAt;
    std::string text;
  };

  /// Cycles that are shown before the arrival, and after the delivery retires.
  static constexpr Cycle margin = 80;

  /// Keeps the interrupt with this number, from 1, in the measured part of the run.
  explicit Trace(uint64_t number) : number(number) {}

  bool isRecording(Cycle now) const { return !delivery || now <= delivery->retired + margin; }

  void add(Row row) {
    if (!delivery && rows.size() == mostRows)
      rows.pop_front();
    rows.push_back(std::move(row));
  }

  void noteDelivery(const Stats &stats, unsigned onCore) {
    if (delivery || stats.delivered != number)
      return;
    delivery = stats.deliveries.back();
    core = onCore;
  }

  std::deque<Row> rows; ///< Of all cores, in the order in which they left.
  std::optional<Delivery> delivery;
  unsigned core = 0;

private:
  static constexpr size_t mostRows = 50000;

  uint64_t number;
};

} // namespace nudge::sim

#endif
