// Relates what a loop is charged to how far it runs. Arithmetic in 64 bits is taken not to
// overflow, which holds for any loop that ends within days.
#ifndef NUDGE_CHECKER_PRICE_H
#define NUDGE_CHECKER_PRICE_H

#include <llvm/Analysis/ScalarEvolution.h>

#include <optional>

namespace checker {

// A loop takes its back edge once for each stride of the distance.
struct Course {
  const llvm::SCEV *Distance;
  uint64_t Stride;
  const llvm::SCEV *Gap; // Between the position and the limit. The loop ends when it is zero.
};

std::optional<Course> courseOf(const llvm::Loop &L, llvm::ScalarEvolution &Evolution);

// Whether the price is at least one unit for each iteration.
bool covers(const llvm::SCEV *Price, const Course &Ahead, llvm::ScalarEvolution &Evolution);

bool isValue(const llvm::SCEV *S, const llvm::Value &V);

// Whether the price exceeds the value that was loaded by no more than a constant.
bool isCappedBy(const llvm::SCEV *Price, const llvm::LoadInst &Budget);

} // namespace checker

#endif
