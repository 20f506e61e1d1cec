#include "profile/stack.h"

// LLVM's ELF constants must come before the macros of the same names in <elf.h>.
#include "profile/binary.h"
#include "profile/repair.h"

#include <algorithm>
#include <cstring>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <stdexcept>
#include <sys/stat.h>

namespace nudge {
namespace {

// Only the frames between the program's own code and the kernel are needed.
constexpr size_t stackBytes = size_t{32} << 10;
constexpr size_t maxFrames = 128;

// The list of mappings is trusted for this many times as long as it took to read.
constexpr int mappingsLifeFactor = 100;

// A program that builds and runs others may load any number of files.
constexpr size_t maxBinaries = 1024;

#ifdef __x86_64__
constexpr int stackPointerNumber = 7;
// A function may keep data beneath the stack pointer, and an epilogue leaves its saves there.
constexpr uint64_t redZoneBytes = 128;
#else
constexpr int stackPointerNumber = 31;
constexpr uint64_t redZoneBytes = 0;
#endif

const Snapshot &snapshotOf(void *argument) {
  return **static_cast<const Snapshot **>(argument);
}

pid_t noNextThread(Dwfl * /*session*/, void * /*argument*/, void ** /*threadArgument*/) {
  return 0;
}

bool getThread(Dwfl * /*session*/, pid_t /*tid*/, void *argument, void **threadArgument) {
  *threadArgument = argument;
  return true;
}

bool readWord(Dwfl * /*session*/, Dwarf_Addr address, Dwarf_Word *word, void *argument) {
  const Snapshot &snapshot = snapshotOf(argument);
  const uint64_t offset = address - (snapshot.position.sp - redZoneBytes);
  if (offset >= snapshot.stack.size() || snapshot.stack.size() - offset < sizeof *word)
    return false;
  std::memcpy(word, &snapshot.stack[offset], sizeof *word);
  return true;
}

bool setRegisters(Dwfl_Thread *thread, void *argument) {
  const Snapshot &snapshot = snapshotOf(argument);
  dwfl_thread_state_register_pc(thread, snapshot.position.pc);
  if (snapshot.registers.empty())
    return dwfl_thread_state_registers(thread, stackPointerNumber, 1, &snapshot.position.sp);
  return dwfl_thread_state_registers(thread, 0, snapshot.registers.size(),
                                     snapshot.registers.data());
}

// The unwind tables are in the files themselves, and libdw's own search may go to the network.
int noDebugFile(Dwfl_Module * /*module*/, void ** /*data*/, const char * /*name*/,
                Dwarf_Addr /*base*/, const char * /*file*/, const char * /*link*/,
                GElf_Word /*checksum*/, char ** /*found*/) {
  return -1;
}

constexpr Dwfl_Callbacks fileCallbacks{dwfl_linux_proc_find_elf, noDebugFile, nullptr, nullptr};
constexpr Dwfl_Thread_Callbacks threadCallbacks{noNextThread, getThread, readWord,
                                                setRegisters, nullptr,   nullptr};

} // namespace

Snapshot Snapshot::ofBlocked(pid_t tid, Position position) {
  Snapshot snapshot{tid, position, {}, std::vector<std::byte>(stackBytes)};
  const ssize_t size = readMemory(tid, position.sp - redZoneBytes, snapshot.stack);
  snapshot.stack.resize(std::max<ssize_t>(size, 0));
  return snapshot;
}

Snapshot Snapshot::ofStopped(pid_t tid) {
  const user_regs_struct r = readRegisters(tid);
#ifdef __x86_64__
  Snapshot snapshot = ofBlocked(tid, {r.rsp, r.rip});
  snapshot.registers = {r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp,
                        r.r8,  r.r9,  r.r10, r.r11, r.r12, r.r13, r.r14, r.r15};
#else
  Snapshot snapshot = ofBlocked(tid, {r.sp, r.pc});
  snapshot.registers.assign(std::begin(r.regs), std::end(r.regs));
  snapshot.registers.push_back(r.sp);
#endif
  return snapshot;
}

// One session serves every process. Our own file tells it the processor.
Unwinder::Unwinder() : session(dwfl_begin(&fileCallbacks)) {
  self = elf_begin(open("/proc/self/exe", O_RDONLY | O_CLOEXEC), ELF_C_READ_MMAP, nullptr);
  if (!session || !self ||
      !dwfl_attach_state(session, self, 1, &threadCallbacks, static_cast<void *>(&current)))
    throw std::runtime_error("cannot start the unwinder; is /proc mounted?");
}

Unwinder::~Unwinder() {
  dwfl_end(session);
  elf_end(self);
}

Binary *Unwinder::binaryOf(Dwfl_Module *module) {
  void **known = nullptr;
  const char *path =
      dwfl_module_info(module, &known, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr);
  struct stat file{};
  if (!*known && path[0] == '/' && stat(path, &file) == 0) {
    const FileIdentity identity{file.st_dev, file.st_ino, file.st_mtim.tv_sec,
                                file.st_mtim.tv_nsec};
    if (const auto it = binaries.find(identity); it != binaries.end())
      *known = it->second.get();
    else if (binaries.size() < maxBinaries)
      *known = (binaries[identity] = Binary::open(path)).get();
  }
  return static_cast<Binary *>(*known);
}

Frame Unwinder::locate(uint64_t address) {
  Dwfl_Module *module = dwfl_addrmodule(session, address);
  Dwarf_Addr bias = 0;
  if (!module || !dwfl_module_getelf(module, &bias))
    return {};
  return {binaryOf(module), address - bias, bias, true};
}

// Libraries that are where they were keep their tables. One that takes the very place of another
// goes unnoticed until the list expires; reading it for every sample would double our cost.
void Unwinder::readMappings(pid_t pid, pid_t tid) {
  const auto start = std::chrono::steady_clock::now();
  dwfl_report_begin(session);
  dwfl_linux_proc_report(session, tid);
  dwfl_report_end(session, nullptr, nullptr);
  mappedPid = pid;
  mappingsExpire = start + mappingsLifeFactor * (std::chrono::steady_clock::now() - start);
}

std::vector<Frame> Unwinder::unwind(pid_t pid, const Snapshot &snapshot, IsLast isLast) {
  if (pid == mappedPid && std::chrono::steady_clock::now() < mappingsExpire) {
    std::vector<Frame> frames = walk(snapshot, isLast);
    if (std::ranges::all_of(frames, &Frame::mapped))
      return frames;
  }
  readMappings(pid, snapshot.tid);
  return walk(snapshot, isLast);
}

std::vector<Frame> Unwinder::walk(const Snapshot &snapshot, IsLast isLast) {
  std::vector<Frame> frames;
  auto step = [&](Dwfl_Frame *frame) {
    Dwarf_Addr pc = 0;
    bool exact = false;
    if (!dwfl_frame_pc(frame, &pc, &exact))
      return false;
    frames.push_back(locate(exact ? pc : pc - 1));
    return !isLast(frames.back(), frames.size() - 1) && frames.size() < maxFrames;
  };
  const auto trampoline = [](Dwfl_Frame *frame, void *argument) -> int {
    return (*static_cast<decltype(step) *>(argument))(frame) ? DWARF_CB_OK : DWARF_CB_ABORT;
  };
  current = &snapshot;
  dwfl_getthread_frames(session, snapshot.tid, trampoline, &step);
  current = nullptr;
  return frames;
}

} // namespace nudge
