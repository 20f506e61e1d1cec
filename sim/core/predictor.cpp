#include "core/predictor.h"

namespace nudge::sim {
namespace {

constexpr int strongest = 3;
constexpr unsigned indirectHistoryBits = 16;

uint64_t mix(uint64_t pc, uint64_t path, unsigned bits) {
  const uint64_t recent = bits == 0 ? 0 : path << (64 - bits) >> (64 - bits);
  return Random(pc * 0x2545f4914f6cdd1d + recent).next();
}

bool isIndirect(Kind kind) {
  return kind == Kind::IndirectJump || kind == Kind::IndirectCall;
}
bool pops(Kind kind) {
  return kind == Kind::Return || kind == Kind::Uiret;
}
bool pushes(Kind kind) {
  return kind == Kind::Call || kind == Kind::IndirectCall || kind == Kind::Deliver;
}

} // namespace

Predictor::Candidates Predictor::candidates(uint64_t pc, uint64_t path) {
  Candidates found;
  for (size_t table = 0; table < tables.size(); table++) {
    const uint64_t hash = mix(pc, path, historyBits[table]);
    found[table] = {&tables[table][hash % tableSize], static_cast<uint16_t>(hash >> 48)};
  }
  return found;
}

// The first table has no tags, and always matches.
size_t Predictor::longestMatch(const Candidates &found, size_t below) {
  while (below > 1)
    if (below--; found[below].first->tag == found[below].second)
      return below;
  return 0;
}

Predictor::Target &Predictor::targetFor(uint64_t pc, uint64_t path) {
  return targets[mix(pc, path, indirectHistoryBits)];
}

uint64_t Predictor::predict(const Instruction &branch) {
  if (pops(branch.kind))
    return returns[depth];
  if (isIndirect(branch.kind)) {
    for (const uint64_t path : {history, uint64_t{0}})
      if (const Target &seen = targetFor(branch.pc, path); seen.pc == branch.pc)
        return seen.target;
    return branch.end();
  }
  if (branch.kind != Kind::Conditional)
    return branch.target;
  const Candidates found = candidates(branch.pc, history);
  const bool taken = found[longestMatch(found, found.size())].first->bias >= 0;
  const bool flipped = flipsPerMille > 0 && random.next() % 1000 < flipsPerMille;
  return taken != flipped ? branch.target : branch.end();
}

Predictor::Trail Predictor::follow(const Instruction &branch, uint64_t target, uint64_t link) {
  const Trail trail{history, returns[depth + 1], depth};
  if (branch.kind == Kind::Conditional)
    history = history << 1 | (target != branch.end());
  else if (isIndirect(branch.kind))
    history = history << 4 | mix(target, 0, 0) >> 60;
  if (pushes(branch.kind))
    returns[++depth] = link;
  else if (pops(branch.kind))
    depth--;
  return trail;
}

void Predictor::undo(const Trail &trail) {
  history = trail.history;
  depth = trail.depth;
  returns[depth + 1] = trail.displaced;
}

void Predictor::trainDirection(uint64_t pc, uint64_t path, bool taken) {
  const Candidates found = candidates(pc, path);
  const size_t provider = longestMatch(found, found.size());
  Counter &counter = *found[provider].first;
  const bool right = (counter.bias >= 0) == taken;
  if (right != ((found[longestMatch(found, provider)].first->bias >= 0) == taken))
    counter.useful = right;
  counter.bias =
      static_cast<int8_t>(std::clamp(counter.bias + (taken ? 1 : -1), -strongest - 1, strongest));

  // A longer history may tell this case apart. A useful entry survives one attempt on its place.
  for (size_t table = provider + 1; !right && table < found.size(); table++) {
    const auto [victim, tag] = found[table];
    if (!victim->useful) {
      *victim = {.tag = tag, .bias = static_cast<int8_t>(taken ? 0 : -1)};
      return;
    }
    victim->useful = false;
  }
}

void Predictor::train(const Instruction &branch, const Trail &trail, uint64_t target) {
  if (branch.kind == Kind::Conditional)
    trainDirection(branch.pc, trail.history, target != branch.end());
  else if (isIndirect(branch.kind))
    targetFor(branch.pc, 0) = targetFor(branch.pc, trail.history) = {branch.pc, target};
}

} // namespace nudge::sim
