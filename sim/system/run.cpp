#include "system/run.h"

#include "system/kernel.h"

namespace nudge::sim {
namespace {

constexpr uint64_t mostRoutinesInARow = 1000;

// The two handlers that the simulator supplies. Each counts, and returns.
constexpr uint64_t userHandler = layout::stubs;
constexpr uint64_t probeHandler = userHandler + 16;
constexpr std::array<uint8_t, 25> handlerCode{
    0x48, 0xff, 0x04, 0x25, 0x00, 0x10, 0x01, 0x00, // incq tickCount
    0x48, 0x83, 0xc4, 0x08,                         // addq $8, %rsp
    0xf3, 0x0f, 0x01, 0xec,                         // uiret
    0x48, 0xff, 0x04, 0x25, 0x00, 0x10, 0x01, 0x00, // incq tickCount
    0xc3};                                          // ret
static_assert(layout::tickCount == 0x11000);

class Run {
public:
  Run(const Setup &setup, Input &input);

  Outcome finish() &&;

private:
  void trap(Core &core, Context context, Kind kind);
  void reachMain(Thread &thread);
  bool callNudgeEvery(Thread &thread);
  void startTicks(Thread &thread);
  void tick(const Thread &thread);
  void beginMeasuring();
  void endMeasuring();

  const Setup &setup;
  Cycle interval;
  Machine machine;
  Kernel kernel;
  Outcome outcome;
  std::optional<Context> atMain;
  std::optional<Cycle> measuredFrom = 0;
  uint64_t ticksBefore = 0;
};

Run::Run(const Setup &setup, Input &input)
    : setup(setup), interval(setup.config.cyclesIn(setup.intervalNs)),
      machine(setup.program, setup.config, setup.strategy, setup.seed), kernel(machine, input) {
  kernel.files.output = Transcript(setup.output);
  kernel.files.errors = Transcript(setup.errors);
  Memory &memory = machine.guest.memory;
  memory.map({layout::stubs, pageBytes}, PROT_READ | PROT_EXEC);
  memory.map({layout::tickCount, pageBytes}, PROT_READ | PROT_WRITE);
  std::ranges::copy(handlerCode, memory.at(layout::stubs));

  Context first{.registers = machine.guest.emulator.initial(), .pc = setup.program.entry()};
  first.registers.set(reg::rsp, setup.program.load(memory, setup.arguments, machine.random));
  const uint64_t main = setup.program.find("main");
  machine.guest.code.breakAt(main ? main : first.pc);
  machine.onTrap = std::bind_front(&Run::trap, this);
  kernel.scheduler.create(first);
  kernel.scheduler.dispatch();
}

void Run::beginMeasuring() {
  outcome.simulatedInstructions += std::exchange(machine.stats, {}).instructions;
  measuredFrom = machine.now;
  ticksBefore = machine.load(layout::tickCount);
  if (setup.tracedInterrupt)
    machine.trace = &outcome.trace.emplace(setup.tracedInterrupt);
}

void Run::endMeasuring() {
  if (!measuredFrom)
    return;
  outcome.cycles = machine.now - *measuredFrom;
  outcome.stats = machine.stats;
  outcome.stats.pending = kernel.scheduler.countPending();
  if (setup.ticker == Ticker::Probes)
    outcome.stats.raised = outcome.stats.delivered = machine.load(layout::tickCount) - ticksBefore;
  measuredFrom.reset();
  machine.trace = nullptr;
}

void Run::tick(const Thread &thread) {
  if (machine.core(thread.core).routinesInARow() > mostRoutinesInARow)
    throw Error("interrupts leave the program no time; give a longer --interval");
  if (setup.ticker == Ticker::TimerCore)
    machine.send(post(machine, thread.interrupts.descriptor, 0), machine.now);
  // While the whole program sleeps, further ticks would only coalesce with this one.
  const Cycle idle = thread.state == Thread::State::Running
                         ? 0
                         : std::min(machine.nextEvent(), farthest) - machine.now;
  machine.at(machine.now + std::max(idle - idle % interval, interval),
             [this, &thread] { tick(thread); });
}

void Run::startTicks(Thread &thread) {
  kernel.registerHandler(thread, userHandler);
  thread.context.uif = true;
  thread.interrupts.onlyAtSafepoints = setup.ticker == Ticker::Safepoints;
  if (setup.ticker != Ticker::TimerCore)
    thread.interrupts.timer = {.vector = 0, .deadline = machine.now + interval, .period = interval};
  machine.at(machine.now + interval, [this, &thread] { tick(thread); });
}

// As a debugger would. The call returns to the breakpoint, and then this returns true.
bool Run::callNudgeEvery(Thread &thread) {
  Registers &registers = thread.context.registers;
  if (atMain) {
    if (const auto id = static_cast<int>(registers.get(reg::rax)); id <= 0)
      throw Error(std::string("nudge_every failed: ") + std::strerror(-id));
    thread.context = *atMain;
    return true;
  }
  const uint64_t function = setup.program.find("nudge_every");
  if (!function)
    throw Error(
        "'" + setup.program.path() +
        "' has no nudge_every; link it with nudge-cc -static -u nudge_every, and do not strip it");
  atMain = thread.context;
  registers.set(reg::rsp, registers.get(reg::rsp) - 16);
  machine.store(registers.get(reg::rsp), thread.context.pc);
  registers.set(reg::rdi, setup.intervalNs);
  registers.set(reg::rsi, probeHandler);
  thread.context.pc = function;
  return false;
}

void Run::reachMain(Thread &thread) {
  if (setup.ticker == Ticker::Probes) {
    if (!callNudgeEvery(thread))
      return;
  } else if (setup.ticker != Ticker::None) {
    startTicks(thread);
  }
  machine.guest.code.breakAt(0);
  beginMeasuring();
}

void Run::trap(Core &core, Context context, Kind kind) {
  Thread &thread = kernel.scheduler.enter(core, std::move(context));
  const uint64_t number = thread.context.registers.get(reg::rax);
  Cycle cost = 0;
  if (kind == Kind::Breakpoint) {
    reachMain(thread);
  } else if (number == XUI_SYS_MEASURE_BEGIN) {
    beginMeasuring();
  } else if (number == XUI_SYS_MEASURE_END) {
    endMeasuring();
  } else {
    outcome.hasOwnHandler |= number == XUI_SYS_REGISTER_HANDLER;
    kernel.serve(thread);
    cost = setup.config.syscall_cycles;
  }
  if (kernel.exitStatus)
    machine.halt();
  else
    kernel.scheduler.leave(thread, cost);
}

Outcome Run::finish() && {
  try {
    machine.run();
  } catch (const Error &error) {
    outcome.failure = error.what();
  }
  endMeasuring();
  outcome.simulatedInstructions += machine.stats.instructions;
  outcome.status = kernel.exitStatus.value_or(0);
  outcome.output = std::move(kernel.files.output);
  outcome.errors = std::move(kernel.files.errors);
  return std::move(outcome);
}

} // namespace

Outcome run(const Setup &setup, Input &input) {
  return Run(setup, input).finish();
}

} // namespace nudge::sim
