#include "core/stream.h"

namespace nudge::sim {
namespace {

// Longer batches start Unicorn less often, and waste more on a wrong path.
constexpr uint64_t batchSteps = 64;

} // namespace

Stream::Stream(Guest &guest, const UserState &state, uint64_t inFlight, const Predictor &predictor)
    : guest(guest), state(state), predictor(predictor), journal(guest.memory),
      steps(inFlight + 2 * batchSteps + 2) {}

Registers Stream::takeSpare() {
  Registers registers;
  if (!spare.empty()) {
    registers = std::move(spare.back());
    spare.pop_back();
  }
  return registers;
}

void Stream::checkpoint(Context context) {
  checkpoints.push_back({end, journal.end(), std::move(context)});
}

Context Stream::copyLatest() {
  Context context{.registers = takeSpare()};
  context = checkpoints.back().context;
  return context;
}

void Stream::start(const Context &context) {
  checkpoints.clear();
  checkpoint(context);
}

Step &Stream::append(const Instruction &instruction, uint64_t pc) {
  Step &step = steps[end++];
  step.instruction = &instruction;
  step.pc = pc;
  step.next = pc + instruction.size;
  step.firstAccess = journal.end();
  step.fault = nullptr;
  step.uif = checkpoints.back().context.uif;
  step.followed = step.redirects = step.mispredicted = false;
  return step;
}

// Returns where fetch goes after a step that has executed.
uint64_t Stream::follow(Step &step) {
  const Kind kind = step.kind();
  if (!isBranch(kind) && kind != Kind::Uiret && kind != Kind::Deliver)
    return step.next;
  const uint64_t link = step.pc + step.instruction->size;
  const uint64_t guess = kind == Kind::Deliver ? step.next : predictor.predict(*step.instruction);
  step.trail = predictor.follow(*step.instruction, guess, link);
  step.followed = true;
  step.redirects = guess != link;
  step.mispredicted = guess != step.next;
  return guess;
}

bool Stream::admit(uint64_t pc) {
  if (end > batchStart) {
    steps[end - 1].next = pc;
    afterBatch = follow(steps[end - 1]);
    if (afterBatch != pc || end - batchStart == batchSteps ||
        journal.isFull(checkpoints.front().firstAccess))
      return false;
  }
  const Instruction &instruction = guest.code.at(pc);
  if (!runsOnUnicorn(instruction.kind))
    return false;
  append(instruction, pc);
  return true;
}

void Stream::runBatch() {
  const Context &from = checkpoints.back().context;
  Registers after = takeSpare();
  batchStart = end;
  const char *fault = guest.emulator.run(from.registers, from.pc, *this, journal, after);
  if (fault)
    steps[end - 1].fault = fault;
  else
    checkpoint({std::move(after), afterBatch, from.uif});
}

void Stream::runMicrocode(const Instruction &instruction, uint64_t vectors) {
  Context context = copyLatest();
  Step &step = append(instruction, context.pc);
  step.effect = {.vectors = vectors, .posting = {}};
  step.fault = executeMicrocode(instruction, state, guest.memory, journal, context, step.effect);
  if (step.fault)
    return;
  step.next = context.pc;
  context.pc = follow(step);
  checkpoint(std::move(context));
}

bool Stream::produce() {
  if (checkpoints.back().index != end || journal.isFull(checkpoints.front().firstAccess))
    return false;
  journal.show();
  const Instruction &instruction = guest.code.at(checkpoints.back().context.pc);
  if (runsOnUnicorn(instruction.kind))
    runBatch();
  else if (isMicrocoded(instruction.kind))
    runMicrocode(instruction, 0);
  else
    append(instruction, instruction.pc);
  return true;
}

void Stream::giveClock(Cycle now, unsigned core) {
  const Step &step = steps[end - 1];
  Context context = copyLatest();
  context.registers.set(reg::rax, now & UINT32_MAX);
  context.registers.set(reg::rdx, now >> 32);
  if (step.kind() == Kind::Rdtscp)
    context.registers.set(reg::rcx, core);
  context.pc = step.next;
  checkpoint(std::move(context));
}

const Context &Stream::rewind(uint64_t index) {
  if (index == end)
    return checkpoints.back().context;
  for (; end > index; end--)
    if (steps[end - 1].followed)
      predictor.undo(steps[end - 1].trail);
  journal.truncate(steps[index].firstAccess);
  for (; checkpoints.back().index > index; checkpoints.pop_back())
    spare.push_back(std::move(checkpoints.back().context.registers));

  if (const Checkpoint &from = checkpoints.back(); from.index < index) {
    Registers after = takeSpare();
    journal.revisit(from.firstAccess, journal.end(), [&] {
      guest.emulator.repeat(from.context.registers, from.context.pc, index - from.index, after);
    });
    checkpoint({std::move(after), steps[index].pc, steps[index].uif});
  }
  return checkpoints.back().context;
}

void Stream::recover(uint64_t branch) {
  rewind(branch + 1);
  Step &step = steps[branch];
  predictor.undo(step.trail);
  predictor.follow(*step.instruction, step.next, step.instruction->end());
  checkpoints.back().context.pc = step.next;
}

void Stream::inject(uint64_t index, const Instruction &routine, uint64_t vectors) {
  rewind(index);
  journal.show();
  runMicrocode(routine, vectors);
}

Span Stream::spanOf(uint64_t index, const Uop &uop) const {
  const bool isStore = uop.role == Uop::Role::StoreAddress;
  const bool joins = !isMicrocoded(steps[index].kind()); // Unicorn splits what is over 8 bytes.
  Span span;
  unsigned skip = uop.access;
  for (uint64_t i = steps[index].firstAccess, last = accessesEnd(index); i < last; i++) {
    const Journal::Access &access = journal[i];
    if (access.isStore != isStore)
      continue;
    if (skip > 0)
      skip--;
    else if (span.size == 0)
      span = access.span;
    else if (joins && access.span.address == span.end())
      span.size += access.span.size;
  }
  return span;
}

std::optional<uint64_t> Stream::findLoad(Span span) const {
  const std::optional<uint64_t> position = journal.findLoad(span);
  if (!position)
    return std::nullopt;
  uint64_t index = retired;
  while (accessesEnd(index) <= *position)
    index++;
  return index;
}

} // namespace nudge::sim
