// From bytes to micro-ops, by LLVM's disassembler and its model of Sapphire Rapids.
#ifndef NUDGE_SIM_ISA_DECODER_H
#define NUDGE_SIM_ISA_DECODER_H

#include "config.h"
#include "isa/instruction.h"

#include <memory>
#include <span>

namespace nudge::sim {

class Decoder {
public:
  explicit Decoder(const Config &config);
  ~Decoder();

  /// What cannot be simulated comes back as Kind::Unsupported, since it may lie on a wrong path.
  Instruction decode(uint64_t pc, std::span<const uint8_t> bytes);

private:
  class Llvm;
  std::unique_ptr<Llvm> llvm;
};

} // namespace nudge::sim

#endif
