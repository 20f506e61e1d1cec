// The machine's parameters. Times are in cycles.
#ifndef NUDGE_SIM_CONFIG_H
#define NUDGE_SIM_CONFIG_H

#include "base.h"

#include <string_view>

namespace nudge::sim {

// X(name, default, least, most, meaning)
#define NUDGE_SIM_PARAMETERS(X)                                                                    \
  X(frequency_mhz, 2000, 100, 10000, "Table 3")                                                    \
  X(fetch_width, 6, 1, 32, "Table 3: micro-ops a cycle")                                           \
  X(decode_width, 6, 1, 32, "Table 3: micro-ops renamed a cycle")                                  \
  X(issue_width, 10, 1, 32, "Table 3")                                                             \
  X(retire_width, 10, 1, 32, "Table 3")                                                            \
  X(squash_width, 10, 1, 4096, "Table 3")                                                          \
  X(rob_size, 384, 8, 4096, "Table 3")                                                             \
  X(iq_size, 168, 4, 4096, "Table 3")                                                              \
  X(lq_size, 128, 1, 4096, "Table 3")                                                              \
  X(sq_size, 72, 4, 4096, "Table 3")                                                               \
  X(int_alus, 6, 1, 10, "Table 3")                                                                 \
  X(multipliers, 2, 1, 5, "Table 3")                                                               \
  X(fp_units, 3, 1, 6, "Table 3")                                                                  \
  X(l1i_kib, 32, 1, 4096, "Table 3")                                                               \
  X(l1i_ways, 8, 1, 64, "Table 3")                                                                 \
  X(l1d_kib, 32, 1, 4096, "Table 3")                                                               \
  X(l1d_ways, 8, 1, 64, "Table 3")                                                                 \
  X(load_units, 3, 1, 6, "LLVM's sapphirerapids")                                                  \
  X(store_units, 2, 1, 4, "LLVM's sapphirerapids")                                                 \
  X(l1_latency, 5, 1, 100, "LLVM's sapphirerapids")                                                \
  X(frontend_depth, 12, 1, 64, "from fetch to rename; gives LLVM's misprediction penalty of 14")   \
  X(l2_kib, 2048, 1, 262144, "the authors' gem5 setup: private, and the last level")               \
  X(l2_ways, 16, 1, 64, "the authors' gem5 setup")                                                 \
  X(miss_buffers, 16, 1, 256, "the authors' gem5 setup")                                           \
  X(prefetch_lines, 4, 0, 64, "the authors' gem5 setup: how far ahead of a rising stream")         \
  X(l2_latency, 16, 1, 10000, "assumed")                                                           \
  X(memory_latency, 160, 1, 100000, "assumed")                                                     \
  X(cores, 4, 1, 64, "assumed")                                                                    \
  X(syscall_cycles, 200, 0, 1000000, "assumed: a system call, or an interrupt to the kernel")      \
  X(switch_cycles, 2800, 0, 1000000, "section 2: the kernel switches a thread in")                 \
  X(time_slice, 2000000, 100, 1000000000000, "assumed: while another thread waits for a core")     \
  X(transfer_latency, 95, 1, 100000, "calibrated: a line moves between cores")                     \
  X(ipi_latency, 270, 1, 100000, "calibrated: from one APIC, or a device, to another")             \
  X(flush_latency, 311, 0, 100000, "calibrated: from the end of a flush's squash to microcode")    \
  X(notify_latency, 174, 1, 10000, "calibrated: from clearing ON to setting UIRR")                 \
  X(delivery_uops, 95, 16, 1000, "calibrated")                                                     \
  X(senduipi_uops, 57, 16, 1000, "section 3.5")                                                    \
  X(senduipi_stall, 279, 0, 100000, "section 3.5")                                                 \
  X(clui_uops, 2, 1, 1000, "Table 2")                                                              \
  X(stui_uops, 32, 1, 1000, "Table 2")                                                             \
  X(safepoint_slots, 0, 0, 1, "section 4.4: 0 for a prefix, which takes no slot; 1 for a NOP")     \
  X(mispredict_per_mille, 0, 0, 1000, "conditional predictions that are inverted at random")

struct Config {
#define NUDGE_SIM_FIELD(name, initial, least, most, meaning) uint64_t name = initial;
  NUDGE_SIM_PARAMETERS(NUDGE_SIM_FIELD)
#undef NUDGE_SIM_FIELD

  /// Applies "name = value". `place` starts the message of an error.
  void assign(std::string_view assignment, const std::string &place);

  /// Applies a file of assignments, in which # starts a comment.
  void read(const std::string &path);

  /// Throws if the parameters do not fit together.
  void check() const;

  /// A file that read() accepts, with every parameter.
  std::string text() const;

  Cycle cyclesIn(uint64_t ns) const;
  uint64_t nanosecondsIn(Cycle cycles) const;
};

} // namespace nudge::sim

#endif
