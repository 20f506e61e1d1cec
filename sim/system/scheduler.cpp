#include "system/scheduler.h"

namespace nudge::sim {

using State = Thread::State;

Thread &Scheduler::create(const Context &context) {
  Thread &thread = threads.emplace_back(Thread{.id = firstId + threads.size(), .context = context});
  wake(thread);
  return thread;
}

Thread *Scheduler::find(uint64_t id) {
  const uint64_t index = id - firstId;
  return index < threads.size() && threads[index].state != State::Ended ? &threads[index] : nullptr;
}

Thread &Scheduler::enter(Core &core, Context context) {
  Thread &thread = *seats[core.id].thread;
  thread.context = std::move(context);
  thread.interrupts = core.state;
  return thread;
}

void Scheduler::leave(Thread &thread, Cycle cycles) {
  if (thread.state == State::Running && !(thread.affinity & bit(thread.core)))
    wake(thread);
  if (thread.state == State::Running) {
    Core &core = machine.core(thread.core);
    core.state = thread.interrupts;
    core.start(thread.context, cycles);
  } else {
    switchOut(thread);
  }
  dispatch();

  const auto isStuck = [](const Thread &other) {
    return other.state == State::Ended || (other.state == State::Waiting && other.wakeAt == never);
  };
  if (thread.state != State::Running && std::ranges::all_of(threads, isStuck))
    throw Error("deadlock: every thread waits for another");
}

void Scheduler::interrupt(Thread &thread, const std::function<void()> &work) {
  Core &core = machine.core(thread.core);
  enter(core, core.stop());
  work();
  leave(thread, machine.config.syscall_cycles);
}

void Scheduler::sleep(Thread &thread, Cycle deadline, int64_t timedOut) {
  thread.state = State::Waiting;
  thread.wakeAt = deadline;
  if (deadline != never)
    machine.at(deadline, [this, &thread, timedOut] {
      if (thread.wakeAt > machine.now)
        return;
      thread.context.registers.set(reg::rax, timedOut);
      wake(thread);
      dispatch();
    });
}

void Scheduler::wake(Thread &thread) {
  thread.state = State::Ready;
  thread.futex = 0;
  thread.wakeAt = never;
  ready.push_back(&thread);
}

bool Scheduler::isWanted(unsigned core) const {
  return std::ranges::any_of(ready, [core](Thread *other) { return other->affinity & bit(core); });
}

void Scheduler::yield(Thread &thread) {
  if (isWanted(thread.core))
    wake(thread);
}

// Senders go on posting, but stop notifying. The timer and the forwarded vectors go with the
// thread.
void Scheduler::switchOut(Thread &thread) {
  seats[thread.core] = {};
  machine.core(thread.core).state = {};
  if (const uint64_t descriptor = thread.interrupts.descriptor)
    machine.store(descriptor, machine.load(descriptor) | upid::suppressed);
}

void Scheduler::switchIn(Thread &thread, unsigned core) {
  machine.stats.migrations += thread.hasRun && thread.core != core;
  thread.hasRun = true;
  thread.state = State::Running;
  thread.core = core;
  seats[core].thread = &thread;
  Core &target = machine.core(core);
  thread.interrupts.switchedInAt = machine.now;
  target.state = thread.interrupts;
  target.start(thread.context, machine.config.switch_cycles);
  startSlice(core, machine.now + machine.config.switch_cycles);

  // The slow path. The core itself will find a timer's deadline that has passed.
  machine.stats.slow_path += thread.interrupts.timer.deadline <= machine.now;
  if (const uint64_t descriptor = thread.interrupts.descriptor) {
    const bool posted = machine.load(descriptor + upid::requestsOffset) != 0;
    machine.store(descriptor,
                  uint64_t{core} << upid::destinationShift | (posted ? upid::outstanding : 0));
    if (posted)
      target.notify(machine.now);
  }
}

void Scheduler::startSlice(unsigned core, Cycle from) {
  seats[core].sliceEnd = from + machine.config.time_slice;
  machine.at(seats[core].sliceEnd, [this, core] {
    if (seats[core].sliceEnd != machine.now)
      return;
    if (!isWanted(core))
      return startSlice(core, machine.now);
    Thread &thread = *seats[core].thread;
    interrupt(thread, [&] { wake(thread); });
  });
}

// A thread goes back to its last core if that is idle.
void Scheduler::dispatch() {
  std::erase_if(ready, [this](Thread *thread) {
    for (size_t i = 0; i < seats.size(); i++) {
      const unsigned core = (thread->core + i) % seats.size();
      if (!seats[core].thread && thread->affinity & bit(core)) {
        switchIn(*thread, core);
        return true;
      }
    }
    return false;
  });
}

// The kernel aims the device at the core that the thread last ran on.
void Scheduler::forward(unsigned device, Thread &thread, unsigned vector) {
  Core &core = machine.core(thread.core);
  if (core.state.forwarded[device])
    return core.raise(vector, machine.now);

  // The core takes an ordinary interrupt. The saved UIRR serves as the paper's DUPID.
  const auto park = [&] {
    machine.stats.slow_path++;
    machine.stats.countRaised(thread.interrupts.request(vector, Origin::at(machine.now)));
  };
  if (Thread *other = seats[thread.core].thread)
    interrupt(*other, park);
  else
    park();
}

uint64_t Scheduler::countPending() {
  uint64_t count = 0;
  for (const Thread &thread : threads) {
    const UserState &state =
        thread.state == State::Running ? machine.core(thread.core).state : thread.interrupts;
    count += std::popcount(state.requests);
    if (state.descriptor)
      count += std::popcount(machine.load(state.descriptor + upid::requestsOffset));
  }
  return count;
}

} // namespace nudge::sim
