// The execution ports. LLVM's model of Sapphire Rapids has twelve, whose numbers these are. A
// configuration with more units of a kind gets them on further ports, and one with fewer loses the
// last of them.
#ifndef NUDGE_SIM_ISA_PORTS_H
#define NUDGE_SIM_ISA_PORTS_H

#include "config.h"
#include "isa/instruction.h"

namespace nudge::sim {

struct Ports {
  PortSet alu;
  PortSet multiply;
  PortSet vector;
  PortSet branch;
  PortSet load;
  PortSet storeData;
  PortSet storeAddress;

  explicit Ports(const Config &config)
      : alu(first(config.int_alus, {0, 1, 5, 6, 11, 12, 13, 14, 15, 16})),
        multiply(first(config.multipliers, {1, 5, 11, 0, 6})),
        vector(first(config.fp_units, {0, 1, 5, 17, 18, 19})), branch(alu & first(2, {0, 6})),
        load(first(config.load_units, {2, 3, 10, 20, 21, 22})),
        storeData(first(config.store_units, {4, 9, 23, 24})),
        storeAddress(first(config.store_units, {7, 8, 25, 26})) {}

  /// The configured ports for a computation that LLVM puts on `listed`.
  PortSet forComputation(PortSet listed, bool isVector, bool multiplies) const {
    const Ports llvm(llvmUnits());
    if (listed == llvm.alu)
      return alu;
    if (multiplies && listed == llvm.multiply)
      return multiply;
    const PortSet kept = isVector ? vector & (listed | ~llvm.vector) : alu & listed;
    return kept ? kept : 1;
  }

  /// The ports of LLVM's model that serve no loads or stores.
  static PortSet computing() { return Ports(llvmUnits()).alu; }

  static Config llvmUnits() {
    return {.int_alus = 5, .multipliers = 1, .fp_units = 3, .load_units = 3, .store_units = 2};
  }

private:
  static PortSet first(uint64_t count, std::initializer_list<unsigned> numbers) {
    PortSet ports = 0;
    for (uint64_t i = 0; i < count; i++)
      ports |= PortSet{1} << numbers.begin()[i];
    return ports;
  }
};

} // namespace nudge::sim

#endif
