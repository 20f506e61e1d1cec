#include "profile/cause.h"

#include "profile/binary.h"

namespace nudge {
namespace {

struct Path {
  Frame innermost;
  std::optional<Frame> callee; ///< The frame that `own` calls.
  std::optional<Frame> own;
};

bool isOwn(Frame frame) {
  return frame.binary && frame.binary->compiledByNudge(frame.address);
}

// Within a function that has no probes, one line is no more to blame than another.
bool isToBlame(Frame frame, size_t depth) {
  return isOwn(frame) && (depth > 0 || !frame.binary->lacksProbes(frame.address));
}

Path pathOf(const std::vector<Frame> &frames) {
  if (frames.empty())
    return {};
  const size_t last = frames.size() - 1;
  if (last > 0 && isToBlame(frames[last], last))
    return {frames.front(), frames[last - 1], frames[last]};
  return {frames.front(), std::nullopt,
          isOwn(frames.front()) ? std::optional(frames.front()) : std::nullopt};
}

llvm::StringRef calleeOf(pid_t tid, const Frame &caller, const Frame &callee) {
  // A direct call that has left the file has ended in a tail call, which is the one to name.
  const uint64_t returnAddress = caller.address + 1;
  llvm::StringRef name = callee.binary == caller.binary
                             ? caller.binary->calledBefore(returnAddress)
                             : caller.binary->importCalledBefore(returnAddress);
  if (!name.empty() || !callee.binary)
    return name;
  name = callee.binary->functionAt(callee.address);
  const std::optional<uint64_t> start = callee.binary->functionStart(callee.address);
  if (!name.empty() || !start)
    return name;
  return caller.binary->importOf({callee.binary, *start}, [&](uint64_t entry) {
    return readValue<uint64_t>(tid, caller.bias + entry) == callee.bias + *start;
  });
}

} // namespace

std::optional<Site> findSite(Unwinder &unwinder, pid_t pid, const Snapshot &snapshot,
                             const Masks &masks) {
  const Path path = pathOf(unwinder.unwind(pid, snapshot, isToBlame));
  const bool blocked = snapshot.registers.empty();
  if (masks.disabledAt != 0 && !blocked) {
    const Frame opening = unwinder.locate(masks.disabledAt - 1);
    return Site{CauseKind::Disabled, opening.binary, opening.address, "", ""};
  }

  // With no frame of the program's own, the place where the thread is will have to do.
  const Frame place = path.own.value_or(path.innermost);
  Site site{path.own ? CauseKind::ProbedCode : CauseKind::Call, place.binary, place.address, "",
            ""};
  if (path.own && path.callee) {
    const llvm::StringRef symbol = calleeOf(snapshot.tid, *path.own, *path.callee);
    if (isProbeStub(symbol) || symbol == "nudge_enable")
      return std::nullopt;
    Binary *const target = path.callee->binary;
    site.callee = displayName(symbol);
    site.kind = target && target->compiledByNudge(path.callee->address) ? CauseKind::NoProbes
                                                                        : CauseKind::Call;
    if (site.kind == CauseKind::NoProbes) {
      const uint64_t address = path.callee->address;
      site.callee = target->nameAt(target->functionStart(address).value_or(address));
    }
    if (target && target != site.binary)
      site.library = target->name();
  } else if (path.own && site.binary->lacksProbes(site.address)) {
    site.kind = CauseKind::NoProbes;
  }
  if (blocked)
    site.kind = CauseKind::Blocked;
  else if (masks.held)
    site.kind = CauseKind::Held;
  else if (masks.resting)
    return std::nullopt;
  return site;
}

} // namespace nudge
