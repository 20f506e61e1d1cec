// Micro-ops of the instructions and routines for which LLVM has none, or only placeholders.
#ifndef NUDGE_SIM_ISA_MICROCODE_H
#define NUDGE_SIM_ISA_MICROCODE_H

#include "config.h"
#include "isa/instruction.h"

namespace nudge::sim {

/// For a kind that Unicorn does not execute, other than those that read the clock. The loads and
/// stores are those of core/uintr.cpp, in its order.
std::vector<Uop> microcode(Kind kind, Reg operand, const Config &config);

} // namespace nudge::sim

#endif
