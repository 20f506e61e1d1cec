#include "core/uintr.h"

namespace nudge::sim {
namespace {

constexpr uint64_t wordBytes = 8;
constexpr uint64_t redZone = 128;
constexpr uint64_t carryFlag = 0x1;
constexpr uint64_t arithmeticFlags = 0x8d5;
constexpr uint64_t directionFlag = 0x400;

struct Words {
  Journal &journal;

  uint64_t load(uint64_t address) { return journal.load({address, wordBytes}); }
  void store(uint64_t address, uint64_t value) { journal.store({address, wordBytes}, value); }
};

const char *senduipi(Words words, uint64_t index, Effect &effect) {
  const char *const badIndex = "index that is not in the target table";
  if (index >= uitt::entries)
    return badIndex;
  const uint64_t entry = layout::targetTable + index * uitt::bytes;
  const uint64_t route = words.load(entry);
  if (!(route & uitt::valid))
    return badIndex;
  effect.posting =
      post(words, words.load(entry + uitt::descriptorOffset), route >> uitt::vectorShift);
  return nullptr;
}

uint64_t takePosted(Words words, uint64_t descriptor) {
  words.store(descriptor, words.load(descriptor) & ~upid::outstanding);
  const uint64_t posted = words.load(descriptor + upid::requestsOffset);
  words.store(descriptor + upid::requestsOffset, 0);
  return posted;
}

const char *deliver(Words words, const Memory &memory, uint64_t handler, uint64_t vector,
                    Context &context) {
  const uint64_t interrupted = context.registers.get(reg::rsp);
  const std::array frame{interrupted, context.registers.get(reg::flags), context.pc, vector};
  uint64_t pointer = (interrupted - redZone) & ~uint64_t{15};
  if (!memory.allows({pointer - sizeof frame, sizeof frame}, PROT_WRITE))
    return "no room on the stack";
  for (const uint64_t word : frame)
    words.store(pointer -= wordBytes, word);
  context.registers.set(reg::rsp, pointer);
  context.pc = handler;
  context.uif = false;
  return nullptr;
}

void replaceFlags(Registers &registers, uint64_t mask, uint64_t value) {
  registers.set(reg::flags, (registers.get(reg::flags) & ~mask) | (value & mask));
}

const char *uiret(Words words, const Memory &memory, Context &context) {
  const uint64_t frame = context.registers.get(reg::rsp);
  if (!memory.allows({frame, sizeof(xui_frame)}, PROT_READ))
    return "load from unreadable memory";
  context.pc = words.load(frame + offsetof(xui_frame, rip));
  replaceFlags(context.registers, arithmeticFlags | directionFlag,
               words.load(frame + offsetof(xui_frame, rflags)));
  context.registers.set(reg::rsp, words.load(frame + offsetof(xui_frame, rsp)));
  context.uif = true;
  return nullptr;
}

} // namespace

bool UserState::request(unsigned vector, Origin origin) {
  if (requests & bit(vector))
    return false;
  requests |= bit(vector);
  origins[vector] = origin;
  return true;
}

const char *executeMicrocode(const Instruction &instruction, const UserState &state,
                             const Memory &memory, Journal &journal, Context &context,
                             Effect &effect) {
  const Words words{journal};
  context.pc += instruction.size;
  switch (instruction.kind) {
  case Kind::Senduipi:
    return senduipi(words, context.registers.get(instruction.operand), effect);
  case Kind::Deliver:
    return deliver(words, memory, state.handler, std::countr_zero(effect.vectors), context);
  case Kind::Uiret:
    return uiret(words, memory, context);
  case Kind::Notify:
    effect.vectors = takePosted(words, state.descriptor);
    return nullptr;
  case Kind::Testui:
    replaceFlags(context.registers, arithmeticFlags, context.uif ? carryFlag : 0);
    return nullptr;
  default:
    context.uif = instruction.kind == Kind::Stui;
    return nullptr;
  }
}

} // namespace nudge::sim
