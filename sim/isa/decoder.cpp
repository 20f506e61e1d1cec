// LLVM lists an instruction's ports and its whole latency. The core needs separate micro-ops, so
// this file splits it into a load, computations and a store, joined by temporary registers.
#include "isa/decoder.h"

#include "isa/microcode.h"
#include "isa/ports.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/MC/MCAsmInfo.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCDisassembler/MCDisassembler.h>
#include <llvm/MC/MCInst.h>
#include <llvm/MC/MCInstPrinter.h>
#include <llvm/MC/MCInstrInfo.h>
#include <llvm/MC/MCRegisterInfo.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/MCTargetOptions.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>

namespace nudge::sim {
namespace {

using llvm::StringRef;
using Role = Uop::Role;

constexpr int llvmLoadLatency = 5;
constexpr int lockLatency = 12;

struct Encoding {
  StringRef bytes;
  Kind kind;
  const char *text;
};

// As <nudge/xui.h> writes them.
constexpr std::array extensions{Encoding{{"\x0f\x04\x00", 3}, Kind::SetTimer, "set_timer"},
                                Encoding{{"\x0f\x04\x01", 3}, Kind::ClearTimer, "clear_timer"}};
constexpr StringRef safepoint("\x0f\x1f\x40\x53", 4);

constexpr std::array<std::pair<StringRef, Kind>, 8> kindsByName{{{"CLUI", Kind::Clui},
                                                                 {"STUI", Kind::Stui},
                                                                 {"TESTUI", Kind::Testui},
                                                                 {"SENDUIPI", Kind::Senduipi},
                                                                 {"UIRET", Kind::Uiret},
                                                                 {"RDTSC", Kind::Rdtsc},
                                                                 {"RDTSCP", Kind::Rdtscp},
                                                                 {"SYSCALL", Kind::Syscall}}};

bool startsWithAny(StringRef name, std::initializer_list<StringRef> starts) {
  return llvm::any_of(starts, [name](StringRef start) { return name.starts_with(start); });
}

StringRef prefixesOf(StringRef bytes) {
  return bytes.take_while([](char byte) {
    return StringRef("\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3").contains(byte);
  });
}

// Unicorn would run these, wrongly: VEX as if it were SSE, lzcnt as bsr, some in kernel mode, and
// x87's functions with only the precision of a double.
bool isRefused(StringRef name, StringRef bytes) {
  const StringRef opcode = bytes.drop_front(prefixesOf(bytes).size()).take_front();
  return StringRef("\xc4\xc5\x62\xd5").contains(opcode) ||
         startsWithAny(name, {"LZCNT",   "HLT",     "CLI",   "STI",  "IN8",  "IN16",  "IN32",
                              "INSB",    "INSW",    "INSL",  "INT",  "OUT",  "RDMSR", "WRMSR",
                              "RDRAND",  "RDSEED",  "RDPMC", "SYS",  "IRET", "FAR",   "LRET",
                              "MOV64cr", "MOV64dr", "MWAIT", "TRAP", "UD"}) ||
         startsWithAny(name, {"F2XM1", "FYL2X", "FPTAN", "FPATAN", "FPREM", "FSIN", "FCOS"});
}

// What an instruction does, with LLVM's errors corrected.
struct Shape {
  RegSet<Uop::maxReads> reads;
  RegSet<Uop::maxReads> address;
  RegSet<Uop::maxWrites> writes;
  std::vector<PortSet> computations;
  int latency = 1;     // Of the computations.
  int loadLatency = 0; // Beyond the cache's.
  bool loads = false;
  bool stores = false;
  bool locked = false;
  bool isVector = false;
};

std::vector<Uop> split(const Shape &shape, const Ports &ports) {
  std::vector<Uop> uops;
  RegSet<Uop::maxReads> inputs = shape.reads;
  const bool computes = !shape.computations.empty();
  if (shape.loads) {
    Uop &load = uops.emplace_back(Uop{.role = Role::Load,
                                      .ports = ports.load,
                                      .latency = static_cast<uint16_t>(shape.loadLatency),
                                      .reads = shape.address,
                                      .writes = {reg::temp0},
                                      .exclusive = shape.locked,
                                      .serial = shape.locked});
    if (!computes && !shape.stores) {
      load.reads.addAll(shape.reads);
      load.writes = shape.writes;
    }
    inputs.add(reg::temp0);
  } else if (!shape.stores) {
    inputs.addAll(shape.address);
  }

  // The store's address comes last, and must not wait for a result that replaces its register.
  RegSet<Uop::maxReads> address;
  for (const Reg part : shape.address)
    if (!llvm::is_contained(shape.writes, part))
      address.add(part);

  for (const PortSet computation : shape.computations)
    uops.push_back({.ports = computation, .reads = inputs});
  if (computes) {
    uops.back().latency = shape.latency;
    uops.back().writes = shape.writes;
    if (shape.stores) {
      uops.back().writes.add(reg::temp0);
      inputs = {reg::temp0};
    }
  }
  if (shape.stores) {
    uops.push_back({.role = Role::StoreData, .ports = ports.storeData, .reads = inputs});
    uops.push_back({.role = Role::StoreAddress, .ports = ports.storeAddress, .reads = address});
  }
  return uops;
}

const llvm::Target &x86(const llvm::Triple &triple) {
  LLVMInitializeX86TargetInfo();
  LLVMInitializeX86TargetMC();
  LLVMInitializeX86Disassembler();
  std::string error;
  const llvm::Target *target = llvm::TargetRegistry::lookupTarget(triple, error);
  if (!target)
    throw Error(error);
  return *target;
}

} // namespace

class Decoder::Llvm {
public:
  explicit Llvm(const Config &config) : config(config), ports(config) {}

  Instruction decode(uint64_t pc, StringRef bytes);

private:
  Kind kindOf(const llvm::MCInst &inst, StringRef bytes) const;
  std::string textOf(const llvm::MCInst &inst, uint64_t next) const;
  Reg numberOf(llvm::MCRegister physical);
  PortSet portsOf(unsigned resource) const;
  std::vector<PortSet> listedPorts(const llvm::MCSchedClassDesc &timing) const;
  void findRegisters(const llvm::MCInst &inst, Shape &shape);
  void findTiming(const llvm::MCInst &inst, Shape &shape) const;
  void correct(const llvm::MCInst &inst, Kind kind, Shape &shape) const;
  std::vector<Uop> uopsOf(const llvm::MCInst &inst, Kind kind, StringRef bytes);

  Config config;
  Ports ports;
  llvm::Triple triple{"x86_64-linux-gnu"};
  const llvm::Target &target = x86(triple);
  std::unique_ptr<llvm::MCRegisterInfo> registers{target.createMCRegInfo(triple)};
  std::unique_ptr<llvm::MCAsmInfo> syntax{target.createMCAsmInfo(*registers, triple, {})};
  std::unique_ptr<llvm::MCInstrInfo> opcodes{target.createMCInstrInfo()};
  std::unique_ptr<llvm::MCSubtargetInfo> processor{
      target.createMCSubtargetInfo(triple, "sapphirerapids", "")};
  const llvm::MCSchedModel &model = processor->getSchedModel();
  llvm::MCContext context{triple, syntax.get(), registers.get(), processor.get()};
  std::unique_ptr<llvm::MCDisassembler> disassembler{
      target.createMCDisassembler(*processor, context)};
  std::unique_ptr<llvm::MCInstPrinter> printer{
      target.createMCInstPrinter(triple, 0, *syntax, *opcodes, *registers)};
  // By number.
  std::vector<StringRef> names{"",    "RAX",    "RCX",  "RDX", "RBX", "RSP", "RBP", "RSI",
                               "RDI", "R8",     "R9",   "R10", "R11", "R12", "R13", "R14",
                               "R15", "EFLAGS", "uirr", "t0",  "t1",  "t2",  "t3"};
};

Kind Decoder::Llvm::kindOf(const llvm::MCInst &inst, StringRef bytes) const {
  const StringRef name = opcodes->getName(inst.getOpcode());
  const llvm::MCInstrDesc &description = opcodes->get(inst.getOpcode());
  for (const auto &[known, kind] : kindsByName)
    if (name == known)
      return kind;
  if (isRefused(name, bytes))
    return Kind::Unsupported;
  if (description.isReturn())
    return Kind::Return;
  if (description.isCall())
    return inst.getOperand(0).isImm() ? Kind::Call : Kind::IndirectCall;
  if (description.isIndirectBranch())
    return Kind::IndirectJump;
  if (description.isBranch())
    return description.isBarrier() ? Kind::Jump : Kind::Conditional;
  return bytes == safepoint ? Kind::Safepoint : Kind::Plain;
}

std::string Decoder::Llvm::textOf(const llvm::MCInst &inst, uint64_t next) const {
  std::string text;
  llvm::raw_string_ostream out(text);
  printer->setPrintBranchImmAsAddress(true);
  printer->printInst(&inst, next, "", *processor, out);
  std::ranges::replace(text, '\t', ' ');
  return StringRef(text).trim().str();
}

Reg Decoder::Llvm::numberOf(llvm::MCRegister physical) {
  if (!physical)
    return reg::none;
  for (const llvm::MCRegister outer : registers->superregs(physical))
    if (registers->superregs(outer).empty())
      physical = outer;
  const StringRef name = registers->getName(physical);
  // These are constant, or their status bits are merged at retirement.
  if (llvm::is_contained<StringRef>({"RIP", "RIZ", "EIZ", "SSP", "MXCSR", "FPCW", "DF"}, name) ||
      (name.size() == 2 && name.ends_with("S")))
    return reg::none;
  if (!llvm::is_contained(names, name))
    names.push_back(name);
  return static_cast<Reg>(llvm::find(names, name) - names.begin());
}

PortSet Decoder::Llvm::portsOf(unsigned resource) const {
  const llvm::MCProcResourceDesc &description = *model.getProcResource(resource);
  PortSet found = 0;
  if (description.SubUnitsIdxBegin) {
    for (const unsigned unit : llvm::ArrayRef(description.SubUnitsIdxBegin, description.NumUnits))
      found |= portsOf(unit);
  } else if (unsigned number = 0;
             !StringRef(description.Name).take_back(2).getAsInteger(10, number)) {
    found = PortSet{1} << number;
  }
  return found;
}

// One set of ports for each micro-op. A group's count includes those of the groups inside it.
std::vector<PortSet> Decoder::Llvm::listedPorts(const llvm::MCSchedClassDesc &timing) const {
  std::vector<std::pair<PortSet, long>> groups;
  for (const llvm::MCWriteProcResEntry &use : llvm::make_range(
           processor->getWriteProcResBegin(&timing), processor->getWriteProcResEnd(&timing)))
    if (const PortSet group = portsOf(use.ProcResourceIdx))
      groups.emplace_back(group, use.ReleaseAtCycle);
  llvm::sort(groups); // A subset is a smaller number.

  std::vector<PortSet> listed;
  for (const auto &[group, count] : groups) {
    const long inner = llvm::count_if(listed, [&](PortSet set) { return (set & ~group) == 0; });
    listed.insert(listed.end(), std::max(count - inner, 0L), group);
  }
  return listed;
}

void Decoder::Llvm::findRegisters(const llvm::MCInst &inst, Shape &shape) {
  const llvm::MCInstrDesc &description = opcodes->get(inst.getOpcode());
  const auto write = [&](llvm::MCRegister physical) {
    const Reg number = numberOf(physical);
    shape.writes.add(number);
    // A write of 8 or 16 bits keeps the rest.
    if (number <= reg::r15 && llvm::range_size(registers->superregs(physical)) > 1)
      shape.reads.add(number);
  };
  for (unsigned i = 0; i < std::min(inst.getNumOperands(), description.getNumOperands()); i++) {
    if (!inst.getOperand(i).isReg())
      continue;
    const llvm::MCRegister physical = inst.getOperand(i).getReg();
    shape.isVector |= numberOf(physical) >= reg::firstOther;
    if (description.operands()[i].OperandType == llvm::MCOI::OPERAND_MEMORY)
      shape.address.add(numberOf(physical));
    else if (i < description.getNumDefs())
      write(physical);
    else
      shape.reads.add(numberOf(physical));
  }

  // A stack engine keeps the small moves of push, pop, call and ret away from the ports.
  const StringRef name = opcodes->getName(inst.getOpcode());
  const bool stacks = startsWithAny(name, {"PUSH", "POP", "CALL", "RET"}) && !name.contains("CNT");
  if (stacks)
    shape.address.add(reg::rsp);
  if (name.starts_with("LEAVE"))
    shape.address.add(reg::rbp);
  for (const llvm::MCRegister physical : description.implicit_uses())
    shape.reads.add(numberOf(physical));
  for (const llvm::MCRegister physical : description.implicit_defs())
    if (!stacks || numberOf(physical) != reg::rsp)
      write(physical);
}

void Decoder::Llvm::findTiming(const llvm::MCInst &inst, Shape &shape) const {
  const llvm::MCInstrDesc &description = opcodes->get(inst.getOpcode());
  const StringRef name = opcodes->getName(inst.getOpcode());
  unsigned index = description.getSchedClass();
  while (model.getSchedClassDesc(index)->isVariant())
    index =
        processor->resolveVariantSchedClass(index, &inst, opcodes.get(), model.getProcessorID());
  const llvm::MCSchedClassDesc &timing = *model.getSchedClassDesc(index);
  if (!timing.isValid())
    return;

  // Fences claim to load and store, and some instructions that do only have the ports to show it.
  const bool addresses = !name.contains("FENCE") && name != "CPUID" && name != "PAUSE";
  const Ports llvmPorts(Ports::llvmUnits());
  for (const PortSet listed : listedPorts(timing)) {
    shape.loads |= addresses && (listed & ~llvmPorts.load) == 0;
    shape.stores |= addresses && (listed & ~llvmPorts.storeData) == 0;
    if (listed & Ports::computing())
      shape.computations.push_back(
          ports.forComputation(listed, shape.isVector, name.contains("MUL")));
  }
  shape.loads |= addresses && description.mayLoad();
  shape.stores |= addresses && description.mayStore() && !startsWithAny(name, {"PREF", "LD"});

  shape.latency = llvm::MCSchedModel::computeInstrLatency(*processor, timing);
  if (shape.loads) {
    int load = shape.computations.empty() ? shape.latency : llvmLoadLatency;
    for (const llvm::MCReadAdvanceEntry &advance : processor->getReadAdvanceEntries(timing))
      load = std::max(load, advance.Cycles);
    shape.loadLatency = shape.stores ? 0 : std::max(load - llvmLoadLatency, 0);
    shape.latency -= load;
  }
  shape.latency = std::max(shape.latency, 1);
}

void Decoder::Llvm::correct(const llvm::MCInst &inst, Kind kind, Shape &shape) const {
  const StringRef name = opcodes->getName(inst.getOpcode());
  const bool zeroes = startsWithAny(name, {"XOR32", "XOR64", "SUB32", "SUB64", "XORP", "PXOR"}) &&
                      name.contains("rr") &&
                      inst.getOperand(1).getReg() == inst.getOperand(2).getReg();
  const bool copies =
      name.contains("rr") && startsWithAny(name, {"MOV32", "MOV64r", "MOVAP", "MOVDQA"});
  if (zeroes || startsWithAny(name, {"NOOP", "ENDBR"})) {
    shape = {.reads = {}, .address = {}, .writes = shape.writes, .computations = {0}, .latency = 0};
  } else if (copies) {
    shape.computations = {0};
    shape.latency = 0;
  } else if (isBranch(kind)) {
    // Direct jumps and calls have no port, and a call's store is of a constant.
    shape.computations = {ports.branch};
    shape.latency = 1;
  } else if (name.starts_with("LEA") && !name.starts_with("LEAVE")) {
    shape.computations = {ports.alu}; // LLVM has one port for all.
  } else if (shape.locked) {
    shape.latency = lockLatency;
  } else if (shape.stores ||
             (!shape.isVector && startsWithAny(name, {"AND", "OR", "XOR", "TEST"}))) {
    shape.latency = 1; // LLVM has 2 for logic, and counts a store's forwarding and reload.
  }
  // The renamer does some additions of constants. LLVM counts no micro-op for them.
  if (shape.computations.empty() && !shape.loads && !shape.stores)
    shape.computations = {0};
}

std::vector<Uop> Decoder::Llvm::uopsOf(const llvm::MCInst &inst, Kind kind, StringRef bytes) {
  const StringRef name = opcodes->getName(inst.getOpcode());
  Shape shape;
  findRegisters(inst, shape);
  findTiming(inst, shape);
  shape.locked = shape.loads && (prefixesOf(bytes).contains('\xf0') || name.starts_with("XCHG"));
  correct(inst, kind, shape);

  std::vector<Uop> uops = split(shape, ports);
  if (isBranch(kind))
    uops[shape.loads ? 1 : 0].role = Role::Branch;
  const bool serializes = name.contains("FENCE") || name == "CPUID" || kind == Kind::Rdtscp;
  uops.back().serial |= serializes;
  uops.back().holdsFetch = serializes || readsClock(kind) || name == "PAUSE";
  uops.back().takesSlot = kind != Kind::Safepoint || config.safepoint_slots;
  return uops;
}

Instruction Decoder::Llvm::decode(uint64_t pc, StringRef bytes) {
  Instruction decoded{.pc = pc, .size = 1, .kind = Kind::Unsupported};
  const auto *extension = llvm::find_if(
      extensions, [bytes](const Encoding &encoding) { return bytes.starts_with(encoding.bytes); });
  llvm::MCInst inst;
  uint64_t size = 0;
  if (extension != extensions.end()) {
    decoded.size = extension->bytes.size();
    decoded.kind = extension->kind;
    decoded.text = extension->text;
  } else {
    // LLVM makes an instruction of a lock prefix.
    for (decoded.size = 0; decoded.text.empty(); decoded.size += size) {
      inst.clear();
      if (disassembler->getInstruction(inst, size,
                                       llvm::arrayRefFromStringRef(bytes.substr(decoded.size)), pc,
                                       llvm::nulls()) != llvm::MCDisassembler::Success) {
        decoded.text = "bytes " + llvm::toHex(bytes.take_front(4), true);
      } else if (!opcodes->getName(inst.getOpcode()).ends_with("_PREFIX")) {
        decoded.text = textOf(inst, decoded.end() + size);
        decoded.kind = kindOf(inst, bytes.take_front(decoded.size + size));
      }
    }
  }

  if (decoded.kind == Kind::Jump || decoded.kind == Kind::Conditional || decoded.kind == Kind::Call)
    decoded.target = decoded.end() + inst.getOperand(0).getImm();
  if (decoded.kind == Kind::Senduipi)
    decoded.operand = numberOf(inst.getOperand(0).getReg());
  decoded.uops = runsOnUnicorn(decoded.kind) || readsClock(decoded.kind)
                     ? uopsOf(inst, decoded.kind, bytes)
                     : microcode(decoded.kind, decoded.operand, config);
  return decoded;
}

Decoder::Decoder(const Config &config) : llvm(std::make_unique<Llvm>(config)) {}

Decoder::~Decoder() = default;

Instruction Decoder::decode(uint64_t pc, std::span<const uint8_t> bytes) {
  return llvm->decode(pc, llvm::toStringRef(llvm::ArrayRef(bytes.data(), bytes.size())));
}

} // namespace nudge::sim
