#include "system/kernel.h"

#include <asm/prctl.h>
#include <csignal>
#include <linux/futex.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <sys/time.h>
#include <sys/times.h>
#include <sys/utsname.h>

namespace nudge::sim {
namespace {

constexpr uint64_t nsPerSecond = 1'000'000'000;
constexpr uint64_t nsPerClockTick = nsPerSecond / 100;
constexpr uint64_t mostReceivers = (layout::program - layout::descriptors) / upid::bytes;

std::string nameOfCall(uint64_t number) {
  static const std::map<uint64_t, const char *> names{
#include "syscall-names.inc"
  };
  const auto found = names.find(number);
  return format("%s (%lu)", found == names.end() ? "without a name" : found->second, number);
}

// The pages that a call's first two arguments name.
Span pagesOf(const Call &call) {
  if (call[0] % pageBytes != 0 || call[0] < layout::program || !Memory::holds({call[0], call[1]}))
    throw CallFailure{EINVAL};
  return {call[0], pageCeiling(call[1])};
}

int protectionOf(const Call &call) {
  if (call[2] & PROT_EXEC)
    throw Unsupported{" with PROT_EXEC"};
  return call[2] & PROT_WRITE ? PROT_READ | PROT_WRITE : call.asInt(2) & PROT_READ;
}

unsigned vectorOf(const Call &call, size_t index) {
  if (call[index] >= XUI_VECTORS)
    throw CallFailure{EINVAL};
  return call[index];
}

UserState &receiverOf(const Call &call) {
  if (!call.thread.interrupts.handler)
    throw CallFailure{EINVAL};
  return call.thread.interrupts;
}

} // namespace

Kernel::Kernel(Machine &machine, Input &input)
    : scheduler(machine), files(machine, input), machine(machine), memory(machine.guest.memory),
      devices(machine, scheduler), heapEnd(machine.program.heapStart()) {}

void Kernel::serve(Thread &thread) {
  const Call call(machine, thread);
  try {
    Answer answer = files.handle(call);
    for (const auto handle : {&Kernel::handleMemory, &Kernel::handleThreads, &Kernel::handleTime,
                              &Kernel::handleProcess, &Kernel::handleInterrupts})
      answer = answer ? answer : (this->*handle)(call);
    if (!answer)
      throw Unsupported{};
    thread.context.registers.set(reg::rax, *answer);
  } catch (const CallFailure &failure) {
    thread.context.registers.set(reg::rax, -failure.number);
  } catch (const Unsupported &unsupported) {
    throw Error("unsupported system call " + nameOfCall(call.number) + unsupported.detail + " at " +
                machine.program.describe(thread.context.pc - 2));
  }
}

int64_t Kernel::moveBreak(uint64_t wanted) {
  if (wanted >= machine.program.heapStart() && wanted < layout::end) {
    const uint64_t from = pageCeiling(heapEnd);
    const uint64_t to = pageCeiling(wanted);
    if (to < from)
      memory.unmap({to, from - to});
    else if (memory.isFree({from, to - from}))
      memory.map({from, to - from}, PROT_READ | PROT_WRITE);
    else
      wanted = heapEnd;
    heapEnd = wanted;
  }
  return static_cast<int64_t>(heapEnd);
}

int64_t Kernel::map(const Call &call) {
  const int protection = protectionOf(call);
  const bool hasFile = !(call[3] & MAP_ANONYMOUS);
  if (hasFile && call[3] & MAP_SHARED && protection & PROT_WRITE)
    throw Unsupported{" of a file with MAP_SHARED and PROT_WRITE"};
  if (call[1] == 0 || call[1] >= layout::end)
    return call[1] ? -ENOMEM : -EINVAL;
  const uint64_t size = pageCeiling(call[1]);
  const Span pages = call[3] & MAP_FIXED ? pagesOf(call) : Span{memory.findFree(size), size};
  if (!pages.address)
    return -ENOMEM;
  const std::string contents = hasFile ? files.readAt(call.asInt(4), size, call[5]) : "";
  memory.zero(pages);
  memory.map(pages, protection);
  machine.write(pages.address, contents.data(), contents.size());
  return static_cast<int64_t>(pages.address);
}

Answer Kernel::handleMemory(const Call &call) {
  switch (call.number) {
  case SYS_brk:
    return moveBreak(call[0]);
  case SYS_mmap:
    return map(call);
  case SYS_munmap:
    memory.unmap(pagesOf(call));
    return 0;
  case SYS_mprotect:
    if (!memory.allows(pagesOf(call), PROT_NONE))
      return -ENOMEM;
    memory.map(pagesOf(call), protectionOf(call));
    return 0;
  case SYS_madvise:
    if (call[2] == MADV_DONTNEED)
      memory.zero(pagesOf(call));
    return 0;
  case SYS_mremap: // realloc then copies.
    return -ENOMEM;
  default:
    return std::nullopt;
  }
}

int64_t Kernel::clone(const Call &call) {
  const uint64_t flags = call[0];
  if (!(flags & CLONE_THREAD))
    throw Unsupported{" for a new process"};
  Thread &child = scheduler.create(call.thread.context);
  child.affinity = call.thread.affinity;
  child.context.uif = false;
  child.context.registers.set(reg::rax, 0);
  child.context.registers.set(reg::rsp, call[1]);
  if (flags & CLONE_SETTLS)
    child.context.registers.setThreadPointer(call[4]);
  if (flags & CLONE_CHILD_CLEARTID)
    child.clearOnExit = call[3];
  if (flags & CLONE_PARENT_SETTID)
    call.write(call[2], static_cast<uint32_t>(child.id));
  return static_cast<int64_t>(child.id);
}

void Kernel::exitThread(const Call &call) {
  call.thread.state = Thread::State::Ended;
  if (std::ranges::count(scheduler.all(), Thread::State::Ended, &Thread::state) ==
      std::ssize(scheduler.all()))
    exitStatus = call.asInt(0) & 0xff;
  if (const uint64_t word = call.thread.clearOnExit) {
    call.write(word, uint32_t{0});
    wakeFutex(word, FUTEX_BITSET_MATCH_ANY, 1);
  }
}

int64_t Kernel::wakeFutex(uint64_t address, uint64_t bits, int64_t most) {
  int64_t woken = 0;
  for (Thread &thread : scheduler.all())
    if (woken < most && address && thread.futex == address && thread.futexBits & bits) {
      scheduler.wake(thread);
      woken++;
    }
  return woken;
}

int64_t Kernel::futex(const Call &call) {
  const int operation = call.asInt(1) & FUTEX_CMD_MASK;
  const bool hasBits = operation == FUTEX_WAIT_BITSET || operation == FUTEX_WAKE_BITSET;
  const uint64_t bits = hasBits ? call[5] : FUTEX_BITSET_MATCH_ANY;
  if (operation == FUTEX_WAKE || operation == FUTEX_WAKE_BITSET)
    return wakeFutex(call[0], bits, call.asInt(2));
  if (operation != FUTEX_WAIT && operation != FUTEX_WAIT_BITSET)
    throw Unsupported{format(" with operation %d", operation)};
  if (call.read<int>(call[0]) != call.asInt(2))
    return -EAGAIN;
  scheduler.sleep(call.thread, call[3] ? deadlineAt(call, call[3], hasBits) : never, -ETIMEDOUT);
  call.thread.futex = call[0];
  call.thread.futexBits = bits;
  return 0;
}

Thread &Kernel::threadOf(const Call &call, int id) {
  Thread *thread = id == 0 ? &call.thread : scheduler.find(id);
  if (!thread)
    throw CallFailure{ESRCH};
  return *thread;
}

int64_t Kernel::setAffinity(const Call &call) {
  Thread &thread = threadOf(call, call.asInt(0));
  const uint64_t mask = call.read<uint64_t>(call[2]) & UINT64_MAX >> (64 - machine.config.cores);
  if (!mask)
    return -EINVAL;
  thread.affinity = mask;
  if (&thread != &call.thread && thread.state == Thread::State::Running)
    scheduler.interrupt(thread, [] {});
  return 0;
}

Answer Kernel::handleThreads(const Call &call) {
  switch (call.number) {
  case SYS_clone:
    return clone(call);
  case SYS_exit:
    exitThread(call);
    return 0;
  case SYS_futex:
    return futex(call);
  case SYS_sched_yield:
    scheduler.yield(call.thread);
    return 0;
  case SYS_sched_setaffinity:
    return setAffinity(call);
  case SYS_sched_getaffinity:
    call.write(call[2],
               threadOf(call, call.asInt(0)).affinity & UINT64_MAX >> (64 - machine.config.cores));
    return sizeof(uint64_t);
  case SYS_getcpu:
    return call[0] ? call.write(call[0], call.thread.core) : 0;
  case SYS_set_tid_address:
    call.thread.clearOnExit = call[0];
    return call.thread.id;
  case SYS_gettid:
    return call.thread.id;
  case SYS_arch_prctl:
    if (call[0] == ARCH_GET_FS)
      return call.write(call[1], call.thread.context.registers.threadPointer());
    if (call[0] != ARCH_SET_FS)
      return -EINVAL;
    call.thread.context.registers.setThreadPointer(call[1]);
    return 0;
  case SYS_clone3: // glibc does without these, as on an older kernel.
  case SYS_rseq:
  case SYS_set_robust_list:
    return -ENOSYS;
  default:
    return std::nullopt;
  }
}

Cycle Kernel::deadlineAt(const Call &call, uint64_t address, bool absolute) const {
  const auto time = call.read<timespec>(address);
  if (time.tv_sec < 0 || static_cast<uint64_t>(time.tv_nsec) >= nsPerSecond)
    throw CallFailure{EINVAL};
  const uint64_t seconds = std::min<uint64_t>(time.tv_sec, farthest / nsPerSecond);
  return (absolute ? 0 : machine.now) +
         machine.config.cyclesIn(seconds * nsPerSecond + time.tv_nsec);
}

// Every clock, those of processor time too, gives the time since the run began.
Answer Kernel::handleTime(const Call &call) {
  const uint64_t ns = machine.config.nanosecondsIn(machine.now);
  const timespec now{static_cast<time_t>(ns / nsPerSecond), static_cast<long>(ns % nsPerSecond)};
  const timeval coarse{now.tv_sec, now.tv_nsec / 1000};
  const auto ticks = static_cast<clock_t>(ns / nsPerClockTick);
  switch (call.number) {
  case SYS_clock_gettime:
    return call.write(call[1], now);
  case SYS_gettimeofday:
    return call[0] ? call.write(call[0], coarse) : 0;
  case SYS_clock_getres:
    return call[1] ? call.write(call[1], timespec{0, 1}) : 0;
  case SYS_getrusage: {
    rusage usage{};
    usage.ru_utime = call.asInt(0) == RUSAGE_CHILDREN ? timeval{} : coarse;
    return call.write(call[1], usage);
  }
  case SYS_times:
    return ticks + (call[0] ? call.write(call[0], tms{ticks, 0, 0, 0}) : 0);
  case SYS_time:
    return now.tv_sec + (call[0] ? call.write(call[0], now.tv_sec) : 0);
  case SYS_nanosleep:
    scheduler.sleep(call.thread, deadlineAt(call, call[0], false), 0);
    return 0;
  case SYS_clock_nanosleep:
    scheduler.sleep(call.thread, deadlineAt(call, call[2], call[1] & TIMER_ABSTIME), 0);
    return 0;
  default:
    return std::nullopt;
  }
}

Answer Kernel::handleProcess(const Call &call) {
  switch (call.number) {
  case SYS_exit_group:
    exitStatus = call.asInt(0) & 0xff;
    return 0;
  case SYS_getpid:
    return Scheduler::firstId;
  case SYS_getrandom:
    call.require({call[0], call[1]}, PROT_WRITE);
    return call.writeBytes(call[0], machine.random.bytes(call[1]));
  case SYS_uname:
    return call.write(call[0], utsname{"Linux", "sim", "6.0.0", "", "x86_64", ""});
  case SYS_sysinfo: {
    struct sysinfo system{};
    system.totalram = system.freeram = layout::end;
    system.mem_unit = 1;
    return call.write(call[0], system);
  }
  case SYS_prlimit64:
    if (call[2])
      return -EPERM;
    return call.write(call[3], rlimit{call[1] == RLIMIT_STACK ? layout::stackBytes : RLIM_INFINITY,
                                      RLIM_INFINITY});
  // No signal is ever delivered, so handlers and masks make no difference.
  case SYS_rt_sigaction:
    return call[2] ? call.write(call[2], std::array<uint64_t, 4>{}) : 0;
  case SYS_rt_sigprocmask:
    return call[2] ? call.write(call[2], uint64_t{0}) : 0;
  case SYS_sigaltstack:
    return call[1] ? call.write(call[1], stack_t{nullptr, SS_DISABLE, 0}) : 0;
  case SYS_tgkill:
    if (call[2] == SIGABRT)
      throw Error("the program aborted");
    return std::nullopt;
  default:
    return std::nullopt;
  }
}

int64_t Kernel::registerHandler(Thread &thread, uint64_t handler) {
  UserState &state = thread.interrupts;
  if (!memory.allows({handler, 1}, PROT_EXEC))
    return -EFAULT;
  if (!state.descriptor) {
    if (receivers == mostReceivers)
      return -ENOSPC;
    state.descriptor = layout::descriptors + upid::bytes * receivers++;
    machine.store(state.descriptor, uint64_t{thread.core} << upid::destinationShift);
  }
  state.handler = handler;
  return static_cast<int64_t>((state.descriptor - layout::descriptors) / upid::bytes);
}

int64_t Kernel::registerSender(const Call &call) {
  if (call[0] >= receivers)
    return -ESRCH;
  if (routes == uitt::entries)
    return -ENOSPC;
  const uint64_t entry = layout::targetTable + routes * uitt::bytes;
  machine.store(entry, uitt::valid | vectorOf(call, 1) << uitt::vectorShift);
  machine.store(entry + uitt::descriptorOffset, layout::descriptors + call[0] * upid::bytes);
  return static_cast<int64_t>(routes++);
}

Answer Kernel::handleInterrupts(const Call &call) {
  switch (call.number) {
  case XUI_SYS_REGISTER_HANDLER:
    return registerHandler(call.thread, call[0]);
  case XUI_SYS_REGISTER_SENDER:
    return registerSender(call);
  case XUI_SYS_ENABLE_TIMER:
    receiverOf(call).timer.vector = vectorOf(call, 0);
    return 0;
  case XUI_SYS_DISABLE_TIMER:
    receiverOf(call).timer = {};
    return 0;
  case XUI_SYS_SAFEPOINT_MODE:
    receiverOf(call).onlyAtSafepoints = call[0] != 0;
    return 0;
  case XUI_SYS_OPEN_NIC:
    return devices.openNic(call[0], call[1], call[2]);
  case XUI_SYS_OPEN_ACCELERATOR:
    return devices.openAccelerator(call[0], call[1], call[2]);
  case XUI_SYS_FORWARD:
    receiverOf(call);
    return devices.forward(call[0], call.thread, vectorOf(call, 1));
  default:
    return std::nullopt;
  }
}

} // namespace nudge::sim
