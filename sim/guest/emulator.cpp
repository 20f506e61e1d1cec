// Unicorn sees one flat mapping, and the hooks check each access against the program's pages. So a
// change of mapping costs nothing, and cannot make a repeated instruction fault.
#include "guest/emulator.h"

#include <unicorn/unicorn.h>

namespace nudge::sim {
namespace {

constexpr uint32_t translationBytes = 64 << 20;
constexpr uint64_t enablesSse = 0x200; // CR4.OSFXSR
constexpr uint32_t defaultMxcsr = 0x1f80;
constexpr uint16_t defaultX87Control = 0x37f;
constexpr uint16_t emptyX87Tags = 0xffff;

// By Reg.
constexpr std::array unicornNames{
    UC_X86_REG_INVALID, UC_X86_REG_RAX, UC_X86_REG_RCX,   UC_X86_REG_RDX, UC_X86_REG_RBX,
    UC_X86_REG_RSP,     UC_X86_REG_RBP, UC_X86_REG_RSI,   UC_X86_REG_RDI, UC_X86_REG_R8,
    UC_X86_REG_R9,      UC_X86_REG_R10, UC_X86_REG_R11,   UC_X86_REG_R12, UC_X86_REG_R13,
    UC_X86_REG_R14,     UC_X86_REG_R15, UC_X86_REG_RFLAGS};

void check(uc_err error) {
  if (error != UC_ERR_OK)
    throw Error(std::string("Unicorn failed: ") + uc_strerror(error));
}

uint64_t read(uc_context *context, int name) {
  uint64_t value = 0;
  check(uc_context_reg_read(context, name, &value));
  return value;
}

uc_engine *openEngine() {
  uc_engine *engine = nullptr;
  check(uc_open(UC_ARCH_X86, UC_MODE_64, &engine));
  return engine;
}

const char *describe(uc_err error) {
  switch (error) {
  case UC_ERR_INSN_INVALID:
    return "unsupported instruction";
  case UC_ERR_EXCEPTION:
    return "division error or protection fault";
  case UC_ERR_READ_UNMAPPED:
    return "load from unreadable memory";
  case UC_ERR_WRITE_UNMAPPED:
  case UC_ERR_WRITE_PROT:
    return "store to unwritable memory";
  default:
    return uc_strerror(error);
  }
}

} // namespace

// A context without a snapshot of memory is plain bytes, which makes Registers a value.
uc_context *Registers::context() const {
  return reinterpret_cast<uc_context *>(const_cast<uint64_t *>(storage.data()));
}

uint64_t Registers::get(Reg name) const {
  return read(context(), unicornNames.at(name));
}

void Registers::set(Reg name, uint64_t value) {
  check(uc_context_reg_write(context(), unicornNames.at(name), &value));
}

uint64_t Registers::threadPointer() const {
  return read(context(), UC_X86_REG_FS_BASE);
}

void Registers::setThreadPointer(uint64_t value) {
  check(uc_context_reg_write(context(), UC_X86_REG_FS_BASE, &value));
}

struct Emulator::Hooks {
  static void instruction(uc_engine *, uint64_t pc, uint32_t, Emulator *self) {
    if (!self->stopping && !self->observer->admit(pc))
      self->stop();
  }

  static void access(uc_engine *, uc_mem_type type, uint64_t address, int size, int64_t value,
                     Emulator *self) {
    if (!self->journal)
      return;
    const Span span{address, static_cast<uint64_t>(size)};
    const bool isStore = type == UC_MEM_WRITE;
    if (!self->memory.allows(span, isStore ? PROT_WRITE : PROT_READ)) {
      self->fault = describe(isStore ? UC_ERR_WRITE_UNMAPPED : UC_ERR_READ_UNMAPPED);
      self->stop();
      if (address >= layout::end)
        return;
    }
    // A store goes ahead even so, and must be undone.
    if (isStore)
      self->journal->noteStore(span, value);
    else
      self->journal->load(span);
  }
};

Emulator::Emulator(Memory &memory, Span text)
    : memory(memory), engine(openEngine(), [](uc_engine *opened) { uc_close(opened); }) {
  uc_engine *uc = engine.get();
  // The newest processor without AVX, so that libc picks routines which Unicorn can run.
  check(uc_ctl_set_cpu_model(uc, UC_CPU_X86_WESTMERE));
  check(uc_ctl_set_tcg_buffer_size(uc, translationBytes));
  check(uc_ctl_tlb_mode(uc, UC_TLB_VIRTUAL));
  check(uc_ctl_exits_enable(uc));

  // Unicorn's stores to executable memory are slow.
  uint64_t done = 0;
  const auto mapUpTo = [&](uint64_t end, uint32_t protection) {
    check(uc_mem_map_ptr(uc, done, end - done, protection, memory.at(done)));
    done = end;
  };
  for (const Span code : {Span{layout::stubs, pageBytes}, text}) {
    mapUpTo(code.address, UC_PROT_READ | UC_PROT_WRITE);
    mapUpTo(code.end(), UC_PROT_ALL);
  }
  mapUpTo(layout::end, UC_PROT_READ | UC_PROT_WRITE);

  uc_hook hook = 0;
  check(uc_hook_add(uc, &hook, UC_HOOK_CODE, reinterpret_cast<void *>(Hooks::instruction), this, 1,
                    0));
  check(uc_hook_add(uc, &hook, UC_HOOK_MEM_READ | UC_HOOK_MEM_WRITE,
                    reinterpret_cast<void *>(Hooks::access), this, 1, 0));

  uint64_t control = 0;
  check(uc_reg_read(uc, UC_X86_REG_CR4, &control));
  control |= enablesSse;
  check(uc_reg_write(uc, UC_X86_REG_CR4, &control));
  check(uc_reg_write(uc, UC_X86_REG_MXCSR, &defaultMxcsr));
  check(uc_reg_write(uc, UC_X86_REG_FPCW, &defaultX87Control));
  check(uc_reg_write(uc, UC_X86_REG_FPTAG, &emptyX87Tags));
  uc_context *context = nullptr;
  check(uc_context_alloc(uc, &context));
  check(uc_context_save(uc, context));
  initialRegisters.storage.resize(uc_context_size(uc) / sizeof(uint64_t) + 1);
  std::memcpy(initialRegisters.storage.data(), context, uc_context_size(uc));
  uc_context_free(context);
}

void Emulator::stop() {
  stopping = true;
  uc_emu_stop(engine.get());
}

const char *Emulator::execute(const Registers &from, uint64_t pc, Registers &to) {
  fault = nullptr;
  stopping = false;
  check(uc_context_restore(engine.get(), from.context()));
  const uc_err error = uc_emu_start(engine.get(), pc, 0, 0, 0);
  if (to.storage.empty())
    to = initialRegisters;
  check(uc_context_save(engine.get(), to.context()));
  if (stopping)
    return fault;
  // A branch to where there is no code is complete, though no hook has said so.
  if (error == UC_ERR_FETCH_UNMAPPED || error == UC_ERR_FETCH_PROT)
    if (!observer->admit(read(to.context(), UC_X86_REG_RIP)))
      return nullptr;
  return describe(error);
}

const char *Emulator::run(const Registers &from, uint64_t pc, Observer &observer, Journal &journal,
                          Registers &to) {
  this->observer = &observer;
  this->journal = &journal;
  return execute(from, pc, to);
}

void Emulator::repeat(const Registers &from, uint64_t pc, uint64_t count, Registers &to) {
  struct Countdown final : Observer {
    uint64_t left = 0;
    bool admit(uint64_t) override { return left-- > 0; }
  } countdown;
  countdown.left = count;
  observer = &countdown;
  journal = nullptr;
  const char *failure = execute(from, pc, to);
  observer = nullptr;
  if (failure)
    throw std::logic_error("instructions from " + hex(pc) + " ran differently the second time");
}

} // namespace nudge::sim
