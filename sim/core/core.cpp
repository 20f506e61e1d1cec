#include "core/core.h"

#include "core/machine.h"

namespace nudge::sim {
namespace {

using Mark = Uop::Mark;

size_t indexOf(Mark mark) {
  return static_cast<size_t>(mark);
}

Trace::Part partOf(const Step &step, const UserState &state) {
  if (isInjected(step.kind()))
    return step.kind() == Kind::Notify ? Trace::Part::Notification : Trace::Part::Delivery;
  return state.handler && !step.uif ? Trace::Part::Handler : Trace::Part::Program;
}

} // namespace

Core::Core(Machine &machine, unsigned id)
    : id(id), machine(machine), config(machine.config),
      stream(machine.guest, state, Window::capacity(config),
             Predictor(config.mispredict_per_mille, machine.seed + id)),
      window(config, machine.caches, id) {}

void Core::start(const Context &context, Cycle delay) {
  stream.start(context);
  running = true;
  stalledUntil = std::max(stalledUntil, machine.now) + delay;
  wake();
}

Context Core::stop() {
  squash(stream.oldest(), machine.now);
  running = false;
  nextTick = never;
  return stream.rewind(stream.oldest());
}

void Core::wake() {
  if (running)
    nextTick = std::min(nextTick, machine.now + 1);
}

void Core::notify(Cycle sent) {
  if (!notification)
    notification = Origin{.sent = sent, .arrived = machine.now};
  wake();
}

void Core::raise(unsigned vector, Cycle at) {
  machine.stats.countRaised(state.request(vector, Origin::at(at)));
  wake();
}

// Periods that end while the core is in the kernel, or runs another thread, count as one.
void Core::fireTimer() {
  UserState::Timer &timer = state.timer;
  raise(timer.vector.value_or(0), timer.deadline);
  timer.deadline = timer.period
                       ? machine.now + timer.period - (machine.now - timer.deadline) % timer.period
                       : never;
}

void Core::snoop(Span span) {
  const std::optional<uint64_t> stale = running ? stream.findLoad(span) : std::nullopt;
  if (!stale)
    return;
  if (*stale < fetchStep + (fetchUop > 0)) {
    const bool stillClear = *stale == stream.oldest() && stale == notifying;
    machine.stats.order_clears++;
    squash(*stale, machine.now + 1);
    cleared = stillClear;
  }
  stream.rewind(*stale);
  wake();
}

// The vector to deliver before this step, as a bit, or 0.
uint64_t Core::deliverable(const Step &before) {
  if (delivering || !before.uif || (state.onlyAtSafepoints && before.kind() != Kind::Safepoint))
    return 0;
  return std::bit_floor(state.requests | (notifying ? stream[*notifying].effect.vectors : 0));
}

bool Core::wantsMicrocode(const Step &before) {
  // It was for a thread that has left this core, and the kernel will post it again.
  if (!state.descriptor)
    notification.reset();
  return (notification && !notifying) || deliverable(before);
}

void Core::flushIfWanted() {
  if (machine.strategy != Strategy::Flush || cleared || notifying || delivering)
    return;
  const uint64_t oldest = stream.oldest();
  if (const Step *step = stream.reach(oldest); !step || !wantsMicrocode(*step))
    return;
  squash(oldest, machine.now);
  stream.rewind(oldest);
  fetchAt = window.recoveredAt() + config.flush_latency;
  cleared = true;
}

// At the start of a step. Returns whether fetch may go on, be it with microcode or not.
bool Core::takeInterrupt() {
  if (!wantsMicrocode(stream[fetchStep]))
    return true;
  if (machine.strategy == Strategy::Drain && !cleared) {
    if (!window.isEmpty())
      return false;
    cleared = true;
  }
  if (machine.strategy != Strategy::Track && !cleared)
    return true;
  if (notification && !notifying) {
    stream.inject(fetchStep, machine.guest.code.notify, 0);
    notifying = fetchStep;
  } else {
    stream.inject(fetchStep, machine.guest.code.deliver, deliverable(stream[fetchStep]));
    delivering = fetchStep;
    cleared = false;
  }
  return true;
}

void Core::trace(uint64_t position, bool squashed) {
  const Window::Slot &slot = window[position];
  const Step &step = stream[slot.step];
  machine.trace->add({id, position, partOf(step, state), squashed, slot.fetchedAt, slot.renamedAt,
                      slot.issuedAt, slot.doneAt, machine.now, step.instruction->text});
}

// Empties the pipeline from `step` on. The caller then rewinds the stream.
void Core::squash(uint64_t step, Cycle fetchAgainAt) {
  if (machine.isTracing())
    for (uint64_t position = window.begin(); position < window.end(); position++)
      if (window[position].step >= step)
        trace(position, true);
  machine.stats.squashed_uops += window.squash(step, machine.now);
  if (notifying >= step)
    notifying.reset();
  if (delivering >= step) {
    delivering.reset();
    machine.stats.reinjected++;
  }
  if (step <= fetchStep) {
    fetchStep = step;
    fetchUop = 0;
  }
  holder.reset();
  cleared = false;
  fetchLine = never;
  fetchAt = fetchAgainAt;
}

void Core::releaseFetch() {
  if (!holder || window[*holder].doneAt > machine.now)
    return;
  holder.reset();
  if (readsClock(stream[fetchStep - 1].kind()))
    stream.giveClock(machine.now, id);
}

// Fetch passes one taken branch a cycle.
bool Core::beginStep(bool &redirected) {
  if (!stream.reach(fetchStep) || (isPending() && !takeInterrupt())) {
    fetchStarved = true;
    return false;
  }
  const Step &step = stream[fetchStep];
  if (isInjected(step.kind()))
    return true;
  cleared = false;
  if (step.redirects && std::exchange(redirected, true))
    return false;
  if (step.pc / lineBytes != fetchLine) {
    fetchLine = step.pc / lineBytes;
    fetchAt = machine.caches.fetch(id, step.pc, machine.now);
  }
  return fetchAt <= machine.now;
}

void Core::fetch() {
  fetchStarved = false;
  if (holder || fetchAt > machine.now)
    return;
  bool redirected = false;
  for (uint64_t width = config.fetch_width; width > 0 && window.canFetch();) {
    if (fetchUop == 0 && !beginStep(redirected))
      return;
    const Step &step = stream[fetchStep];
    const Kind kind = step.kind();
    const Uop &uop = step.instruction->uops[fetchUop++];
    const bool last = fetchUop == step.instruction->uops.size();
    const bool addresses = uop.role == Uop::Role::Load || uop.role == Uop::Role::StoreAddress;
    window.fetch({.uop = &uop,
                  .step = fetchStep,
                  .memory = addresses ? stream.spanOf(fetchStep, uop) : Span{},
                  .endsStep = last,
                  .mispredicted = step.mispredicted && uop.role == Uop::Role::Branch},
                 machine.now);
    width -= uop.takesSlot;
    if (last) {
      fetchStep++;
      fetchUop = 0;
      // Only tracking lets the front end run on from microcode into the handler.
      if (uop.holdsFetch || kind == Kind::Senduipi ||
          (kind == Kind::Deliver && machine.strategy != Strategy::Track))
        holder = window.end() - 1;
    }
    if (holder || isMicrocoded(kind))
      return;
  }
}

void Core::fail(const char *what, uint64_t pc, const Instruction &instruction) const {
  if (instruction.text.empty())
    throw Error("the program jumped to " + hex(pc) + ", where there is no code");
  throw Error(std::string(what) + ": '" + instruction.text + "' at " +
              machine.program.describe(pc));
}

void Core::setTimer(const Context &context, const Instruction &instruction) {
  UserState::Timer &timer = state.timer;
  if (!timer.vector)
    fail("the timer is not enabled", instruction.pc, instruction);
  timer.deadline = never;
  if (instruction.kind == Kind::ClearTimer)
    return;
  const Cycle cycles = std::min(context.registers.get(reg::rax), farthest);
  const bool periodic = context.registers.get(reg::rdx) & XUI_PERIODIC;
  if (periodic && cycles == 0)
    fail("period of zero", instruction.pc, instruction);
  timer.period = periodic ? cycles : 0;
  timer.deadline = periodic ? machine.now + cycles : std::max(cycles, machine.now);
}

// For an instruction that has no effect before it retires. Nothing younger is in flight.
void Core::retireAlone(const Instruction &instruction) {
  if (instruction.kind == Kind::Unsupported)
    fail("unsupported instruction", instruction.pc, instruction);
  Context context = stop();
  context.pc = instruction.end();
  if (instruction.kind == Kind::SetTimer || instruction.kind == Kind::ClearTimer) {
    setTimer(context, instruction);
    start(context, 0);
  } else {
    machine.onTrap(*this, std::move(context), instruction.kind);
  }
}

void Core::retireMicrocode(const Step &step) {
  Stats &stats = machine.stats;
  switch (step.kind()) {
  case Kind::Senduipi:
    machine.send(step.effect.posting, marks[indexOf(Mark::Sending)]);
    stalledUntil = machine.now + config.senduipi_stall;
    break;
  case Kind::Notify: {
    Origin origin = std::exchange(notification, std::nullopt).value_or(Origin{});
    origin.noticed = marks[indexOf(Mark::Noticed)];
    for (uint64_t rest = step.effect.vectors; rest; rest &= rest - 1)
      stats.coalesced += !state.request(std::countr_zero(rest), origin);
    notifying.reset();
    inARow++;
    break;
  }
  case Kind::Deliver: {
    Origin origin = state.origins[std::countr_zero(step.effect.vectors)];
    origin.arrived = std::max(origin.arrived, state.switchedInAt);
    origin.noticed = std::max(origin.noticed, state.switchedInAt);
    state.requests &= ~step.effect.vectors;
    stats.delivered++;
    stats.deliveries.push_back({origin, marks[indexOf(Mark::Started)], machine.now});
    if (machine.trace)
      machine.trace->noteDelivery(stats, id);
    delivering.reset();
    inARow++;
    break;
  }
  case Kind::Uiret:
    stats.returns++;
    stats.returnCycles += marks[indexOf(Mark::Returned)] - marks[indexOf(Mark::Returning)];
    break;
  default:
    break;
  }
}

void Core::retireStep() {
  const Step &step = stream[stream.oldest()];
  if (step.fault)
    fail(step.fault, step.pc, *step.instruction);
  if (!isInjected(step.kind())) {
    machine.stats.instructions++;
    machine.stats.mispredictions += step.mispredicted;
    inARow = step.uif ? 0 : inARow;
  }
  if (waitsForRetirement(step.kind()))
    return retireAlone(*step.instruction);
  if (isMicrocoded(step.kind()))
    retireMicrocode(step);
  stream.retire([this](Span span) { machine.stored(span, this); });
}

void Core::retire() {
  if (isPending())
    flushIfWanted();
  for (uint64_t width = config.retire_width; width > 0; width--) {
    const Window::Slot *slot = window.retire(machine.now);
    if (!slot)
      return;
    if (const Mark mark = slot->uop->mark; mark != Mark::None)
      marks[indexOf(mark)] =
          mark == Mark::Sending || mark == Mark::Returning ? slot->issuedAt : slot->doneAt;
    if (machine.isTracing())
      trace(window.begin() - 1, false);
    if (!slot->endsStep)
      continue;
    retireStep();
    if (!running || stalledUntil > machine.now)
      return;
    if (isPending())
      flushIfWanted();
  }
}

void Core::tick() {
  const Cycle now = machine.now;
  if (now >= stalledUntil) {
    if (now >= state.timer.deadline)
      fireTimer();
    releaseFetch();
    retire();
  }
  if (!running || now < stalledUntil) {
    nextTick = running ? stalledUntil : never;
    return;
  }

  if (const Window::Slot *branch = window.issue(now)) {
    const uint64_t step = branch->step;
    squash(step + 1, branch->doneAt);
    stream.recover(step);
  }
  window.rename(now);
  fetch();

  nextTick = std::min(window.nextEvent(now), state.timer.deadline);
  if (holder)
    nextTick = std::min(nextTick, window[*holder].doneAt);
  else if (!fetchStarved && window.canFetch())
    nextTick = std::min(nextTick, fetchAt);
  nextTick = std::max(nextTick, now + 1);
}

} // namespace nudge::sim
