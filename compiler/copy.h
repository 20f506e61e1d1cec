// Tight loops whose body is copied, so that short runs meet no probe and long ones meet few.
#ifndef NUDGE_COMPILER_COPY_H
#define NUDGE_COMPILER_COPY_H

namespace nudge {

class ProbeEmitter;
struct LoopPlan;

/// Chains the copies that the plan asks for, and probes the back edge of the last. The loop must be
/// innermost and in LCSSA form.
void rewriteCopied(const LoopPlan &Plan, ProbeEmitter &Probes);

} // namespace nudge

#endif
