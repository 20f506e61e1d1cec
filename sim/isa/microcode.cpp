// Intel publishes what these routines do, and not their micro-ops. So each has the loads, stores
// and dependences that its description needs, and a chain of plain micro-ops up to its measured
// length. The sequencer gives one micro-op a cycle.
//
// Notification and delivery are the same under flushing, draining and tracking. What they cost
// under each comes from the pipeline.
#include "isa/microcode.h"

#include "isa/ports.h"

namespace nudge::sim {
namespace {

using namespace reg;
using Role = Uop::Role;
using Mark = Uop::Mark;
using Reads = RegSet<Uop::maxReads>;

class Routine {
public:
  explicit Routine(const Config &config) : ports(config) {}

  Uop &compute(Reg to, Reads from) {
    return uops.emplace_back(Uop{.ports = ports.alu, .reads = from, .writes = {to}});
  }

  Uop &load(Reg to, Reads address) {
    return uops.emplace_back(Uop{.role = Role::Load,
                                 .ports = ports.load,
                                 .latency = 0,
                                 .reads = address,
                                 .writes = {to},
                                 .access = loads++});
  }

  /// Returns the micro-op of the data.
  Uop &store(Reg address, Reg data) {
    uops.push_back({.role = Role::StoreData, .ports = ports.storeData, .reads = {data}});
    uops.push_back({.role = Role::StoreAddress,
                    .ports = ports.storeAddress,
                    .reads = {address},
                    .access = stores++});
    return uops[uops.size() - 2];
  }

  Uop &jump(Reads from) {
    return uops.emplace_back(Uop{.role = Role::Branch, .ports = ports.branch, .reads = from});
  }

  void chainUpTo(size_t length, Reg through) {
    while (uops.size() < length)
      compute(through, {through});
  }

  std::vector<Uop> uops;

private:
  Ports ports;
  uint8_t loads = 0;
  uint8_t stores = 0;
};

void senduipi(Routine &code, Reg index, const Config &config) {
  code.compute(temp0, {index}).mark = Mark::Sending;
  code.load(temp1, {temp0});                  // The entry's vector,
  code.load(temp0, {temp0});                  // and its descriptor.
  code.load(temp2, {temp0}).exclusive = true; // PIR
  code.compute(temp2, {temp2, temp1});
  code.store(temp0, temp2);
  code.load(temp3, {temp0}).exclusive = true; // ON, SN and the destination
  code.compute(temp3, {temp3});
  code.store(temp0, temp3);
  code.chainUpTo(config.senduipi_uops - 1, temp1);
  code.compute(none, {temp1, temp3}).serial = true; // The interrupt command register.
}

void notify(Routine &code, const Config &config) {
  code.compute(temp0, {});
  code.load(temp1, {temp0}).exclusive = true;
  code.compute(temp1, {temp1});
  code.store(temp0, temp1).mark = Mark::Noticed;
  code.load(temp2, {temp0, temp1}).exclusive = true;
  code.store(temp0, temp2);
  code.compute(uirr, {uirr, temp2}).latency = config.notify_latency;
}

void deliver(Routine &code, const Config &config) {
  constexpr size_t afterChain = 3;
  code.compute(temp0, {rsp});
  code.compute(rsp, {rsp}); // Skip the red zone,
  code.compute(rsp, {rsp}); // and align.
  code.store(rsp, temp0);
  code.store(rsp, flags);
  code.store(rsp, none); // The front end knows where to resume.
  code.compute(temp1, {uirr});
  code.chainUpTo(config.delivery_uops - afterChain, temp1);
  code.store(rsp, temp1);
  code.jump({temp1, rsp}).mark = Mark::Started;
}

void uiret(Routine &code) {
  code.load(temp0, {rsp}).mark = Mark::Returning;
  code.load(temp1, {rsp});
  code.load(temp2, {rsp});
  code.compute(temp1, {temp1}); // Only some flags may change.
  code.compute(temp3, {flags});
  code.compute(flags, {temp1, temp3});
  code.compute(rsp, {temp2});
  code.compute(temp0, {temp0}); // The address must be canonical.
  code.compute(none, {});       // UIF
  code.jump({temp0}).mark = Mark::Returned;
}

} // namespace

std::vector<Uop> microcode(Kind kind, Reg operand, const Config &config) {
  Routine code(config);
  switch (kind) {
  case Kind::Clui:
    code.chainUpTo(config.clui_uops, none);
    break;
  case Kind::Stui:
    code.chainUpTo(config.stui_uops, none);
    break;
  case Kind::Testui:
    code.compute(flags, {});
    break;
  case Kind::Senduipi:
    senduipi(code, operand, config);
    break;
  case Kind::Uiret:
    uiret(code);
    break;
  case Kind::Notify:
    notify(code, config);
    break;
  case Kind::Deliver:
    deliver(code, config);
    break;
  default: // Its effect comes as it retires.
    code.compute(none, {}).serial = true;
  }
  return std::move(code.uops);
}

} // namespace nudge::sim
