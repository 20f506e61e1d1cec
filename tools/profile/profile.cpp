#include "profile/profile.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

namespace nudge {
namespace {

// A hardware interrupt, or a hypervisor that does not own up to the time that it takes, makes a gap
// at whatever line is running, and the thread's CPU clock counts it. Such gaps take a few percent
// of the time. So a line is guilty by frequency if far more than this part of its samples is late.
constexpr double lateByChance = 0.1;

// The on-time samples that a line may well have had, though none was taken.
constexpr double unseenOnTime = 8;

// Samples see a gap only once it is overdue, so they fall short of its lateness, but not by more.
constexpr double mostScale = 2;

bool isOftenLate(const Evidence &evidence) {
  const double expected =
      lateByChance * (static_cast<double>(evidence.late + evidence.onTime) + unseenOnTime);
  return static_cast<double>(evidence.late) > expected + (3 * std::sqrt(expected)) + 1;
}

// Now and then a second such gap follows a sample, and passes for proof. That befalls a line as
// often as the line runs, so each eightfold of on-time samples calls for one proof more.
bool isProven(const Evidence &evidence) {
  return std::cmp_greater(3 * evidence.proofs, std::bit_width(evidence.onTime));
}

std::vector<std::pair<Finding, Evidence>> mergeByLine(const std::map<Site, Evidence> &sites) {
  using Key = std::tuple<CauseKind, SourceLine, std::string>;
  std::map<Key, std::pair<Finding, Evidence>> lines;
  for (const auto &[site, evidence] : sites) {
    SourceLine place{"", 0, "unknown code"};
    if (site.binary)
      place = site.binary->lineAt(site.address);
    auto &[finding, sum] = lines[{site.kind, place, site.callee}];
    // A sample in a PLT entry is in the caller's file, and has no library to name.
    finding = {.kind = site.kind,
               .place = place,
               .callee = site.callee,
               .library = std::max(finding.library, site.library),
               .placeLacksProbes = site.binary && site.binary->lacksProbes(site.address) &&
                                   site.binary->compiledByNudge(site.address)};
    sum += evidence;
  }
  std::vector<std::pair<Finding, Evidence>> merged;
  merged.reserve(lines.size());
  for (auto &[key, line] : lines)
    merged.push_back(std::move(line));
  return merged;
}

// The threads measure the total, and the samples say how to share it out.
void shareOut(std::vector<Finding> &findings, uint64_t measuredNs, uint64_t sampledNs) {
  for (Finding &finding : findings) {
    const double scale = static_cast<double>(measuredNs) / static_cast<double>(sampledNs);
    finding.lateNs =
        static_cast<uint64_t>(static_cast<double>(finding.lateNs) * std::min(scale, mostScale));
  }
  std::erase_if(findings, [](const Finding &finding) { return finding.lateNs == 0; });
  std::ranges::sort(findings, std::greater(), &Finding::lateNs);
}

} // namespace

Evidence &Evidence::operator+=(const Evidence &other) {
  late += other.late;
  onTime += other.onTime;
  lateNs += other.lateNs;
  proofs += other.proofs;
  provenNs += other.provenNs;
  longestNs = std::max(longestNs, other.longestNs);
  longestProvenNs = std::max(longestProvenNs, other.longestProvenNs);
  return *this;
}

void Profile::add(const nudge_tally &other) {
  tally.total_ns += other.total_ns;
  tally.longest_ns = std::max(tally.longest_ns, other.longest_ns);
  tally.gaps += other.gaps;
  std::ranges::transform(tally.late_ns, other.late_ns, tally.late_ns, std::plus());
  std::ranges::transform(tally.buckets, other.buckets, tally.buckets, std::plus());
}

uint64_t Profile::intervals() const {
  return std::accumulate(std::begin(tally.buckets), std::end(tally.buckets), uint64_t{0});
}

uint64_t Profile::percentile(double fraction) const {
  double rank = fraction * static_cast<double>(intervals());
  for (unsigned bucket = 0; bucket < NUDGE_BUCKETS; bucket++) {
    const auto count = static_cast<double>(tally.buckets[bucket]);
    if (count > 0 && rank <= count) {
      const uint64_t floor = nudge_bucket_floor(bucket);
      const auto width = static_cast<double>(nudge_bucket_floor(bucket + 1) - floor);
      return std::min(floor + static_cast<uint64_t>(width * rank / count), tally.longest_ns);
    }
    rank -= count;
  }
  return tally.longest_ns;
}

Verdict judge(const Profile &profile) {
  Verdict verdict;
  uint64_t runningNs = 0;
  uint64_t blockedNs = 0;
  for (auto &[finding, evidence] : mergeByLine(profile.sites)) {
    // The kernel's word that a thread sleeps needs no proof.
    const bool blocked = finding.kind == CauseKind::Blocked;
    const bool often = blocked || isOftenLate(evidence);
    // After a slow call, probed code spends what is left of the budget: up to an interval a gap.
    // That time is left to be shared among the true causes.
    const bool follows = often && finding.kind == CauseKind::ProbedCode &&
                         evidence.lateNs / profile.intervalNs <= profile.tally.gaps;
    const bool guilty = often && !follows;
    (blocked ? blockedNs : runningNs) += follows ? evidence.provenNs : evidence.lateNs;
    finding.samples = evidence.late;
    finding.lateNs = guilty ? evidence.lateNs : evidence.provenNs;
    finding.longestNs = guilty ? evidence.longestNs : evidence.longestProvenNs;
    if (guilty || isProven(evidence))
      (blocked ? verdict.blocked : verdict.running).push_back(finding);
  }
  shareOut(verdict.running, profile.tally.late_ns[NUDGE_RUNNING], runningNs);
  shareOut(verdict.blocked, profile.tally.late_ns[NUDGE_BLOCKED], blockedNs);
  verdict.unexplainedNs = profile.tally.late_ns[NUDGE_RUNNING];
  for (const Finding &finding : verdict.running)
    verdict.unexplainedNs = nudge_excess(verdict.unexplainedNs, finding.lateNs);
  return verdict;
}

} // namespace nudge
