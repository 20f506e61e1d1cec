// Counted loops that run in chunks. chunk.cpp shows the form.
#ifndef NUDGE_COMPILER_CHUNK_H
#define NUDGE_COMPILER_CHUNK_H

namespace llvm {
class SCEVExpander;
class Value;
} // namespace llvm

namespace nudge {

class ProbeEmitter;
struct LoopPlan;

/// Values that are known before the loop starts.
struct ChunkBounds {
  llvm::Value *First; ///< The position in the first iteration.
  llvm::Value *Last;  ///< And in the last.
  llvm::Value *Price; ///< The charge for the whole loop.
};

/// Computes the bounds in the loop's preheader. The analyses must still be valid.
ChunkBounds expandBounds(const LoopPlan &Plan, llvm::SCEVExpander &Expander);

/// Needs no analysis but the loop's list of blocks.
void rewriteChunked(const LoopPlan &Plan, const ChunkBounds &Bounds, ProbeEmitter &Probes);

} // namespace nudge

#endif
