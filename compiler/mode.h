// What probes are for. All modes share the planner, and differ in what a probe becomes.
#ifndef NUDGE_COMPILER_MODE_H
#define NUDGE_COMPILER_MODE_H

#include <cstdint>

namespace llvm {
class FunctionCallee;
class Module;
} // namespace llvm

namespace nudge {

enum class Mode : uint8_t {
  Clock,     ///< A spent budget calls the runtime, which reads the clock and runs handlers.
  Polled,    ///< It looks for the kernel's pending interrupts, and calls down on a hit.
  Kernel,    ///< The code is Linux, and takes its own pending interrupts.
  Flag,      ///< Probes only test the budget, which a timer thread clears.
  Safepoint, ///< A probe is a NOP, at which a simulated processor may deliver an interrupt.
};

/// Writes the option -nudge-mode into the module, where a link-time compilation will find it.
void recordMode(llvm::Module &M);

Mode modeOf(const llvm::Module &M);

/// Whether probes subtract their charge. If not, no loop is chunked and no budget is promoted.
bool countsWork(const llvm::Module &M);

/// Whether the budget is in riscv64's gp, where the kernel and a polled program share it.
bool hasBudgetRegister(const llvm::Module &M);

/// Adds the ELF note by which the kernel knows a program that polls.
void markPolled(llvm::Module &M);

/// The entry by which the runtime learns of the flag mode, and checks every loaded module for it.
llvm::FunctionCallee declareFlagMode(llvm::Module &M);

/// Tells the linker, and the runtime, which mode the module's probes have.
void markProbes(llvm::Module &M);

} // namespace nudge

#endif
