// The instructions that a core fetches, with their results.
//
// The stream executes a batch ahead of fetch, along the predicted path. After a wrong prediction it
// goes on down the wrong path, as the core will, with real addresses for its loads. The core may
// take back any step that has not retired: the journal undoes memory, and registers come from the
// checkpoint at the start of the step's batch, by running the steps before it again.
#ifndef NUDGE_SIM_CORE_STREAM_H
#define NUDGE_SIM_CORE_STREAM_H

#include "core/predictor.h"
#include "core/uintr.h"
#include "guest/program.h"

#include <deque>

namespace nudge::sim {

/// One execution of an instruction, or of a routine of microcode.
struct Step {
  const Instruction *instruction;
  uint64_t pc;
  uint64_t next;        ///< Where execution really goes on.
  uint64_t firstAccess; ///< In the journal.
  const char *fault;    ///< Why it must not retire, or null.
  Predictor::Trail trail;
  Effect effect;
  bool uif;       ///< Before it.
  bool followed;  ///< The predictor has seen it.
  bool redirects; ///< Fetch does not fall through.
  bool mispredicted;

  Kind kind() const { return instruction->kind; }
};

/// What the streams of all cores run on.
struct Guest {
  Guest(const Program &program, const Config &config)
      : code(memory, config), emulator(memory, program.text()) {}

  Memory memory;
  Code code;
  Emulator emulator;
};

class Stream final : Emulator::Observer {
public:
  /// The core holds at most `inFlight` steps that have not retired.
  Stream(Guest &guest, const UserState &state, uint64_t inFlight, const Predictor &predictor);

  /// Steps are numbered for ever. This is the oldest that has not retired.
  uint64_t oldest() const { return retired; }

  Step &operator[](uint64_t index) { return steps[index]; }

  /// Executes up to the step, if need be. Null if an earlier one must first finish or retire.
  Step *reach(uint64_t index) { return index < end || produce() ? &steps[index] : nullptr; }

  /// The bytes of a step's load or store. Empty if it made none.
  Span spanOf(uint64_t index, const Uop &uop) const;

  /// Every step must have retired, or have been dropped.
  void start(const Context &context);

  /// Drops the steps from `index` on, and returns the state before it.
  const Context &rewind(uint64_t index);

  /// Drops the wrong path after a mispredicted branch.
  void recover(uint64_t branch);

  /// Puts a routine of microcode in the place of the step `index`.
  void inject(uint64_t index, const Instruction &routine, uint64_t vectors);

  /// Completes the last step, which reads the clock.
  void giveClock(Cycle now, unsigned core);

  /// Retires the oldest step, and calls changed(span) for what it stores.
  template <typename Changed> void retire(Changed changed) {
    const Step &step = steps[retired];
    if (step.followed)
      predictor.train(*step.instruction, step.trail, step.next);
    journal.retire(accessesEnd(retired++), changed);
    if (checkpoints.size() > 1 && checkpoints[1].index <= retired) {
      spare.push_back(std::move(checkpoints.front().context.registers));
      checkpoints.pop_front();
    }
  }

  /// The oldest step that has loaded any of these bytes and has not retired.
  std::optional<uint64_t> findLoad(Span span) const;

private:
  struct Checkpoint {
    uint64_t index; // The context is from before this step.
    uint64_t firstAccess;
    Context context;
  };

  uint64_t accessesEnd(uint64_t index) const {
    return index + 1 < end ? steps[index + 1].firstAccess : journal.end();
  }

  bool produce();
  bool admit(uint64_t pc) override;
  Step &append(const Instruction &instruction, uint64_t pc);
  uint64_t follow(Step &step);
  Registers takeSpare();
  void checkpoint(Context context);
  Context copyLatest();
  void runBatch();
  void runMicrocode(const Instruction &instruction, uint64_t vectors);

  Guest &guest;
  const UserState &state;
  Predictor predictor;
  Journal journal;
  Ring<Step> steps;
  uint64_t retired = 0;
  uint64_t end = 0;
  // The last is at `end`, unless the last step has faulted or waits for the core.
  std::deque<Checkpoint> checkpoints;
  std::vector<Registers> spare;
  uint64_t batchStart = 0;
  uint64_t afterBatch = 0; // The predicted address.
};

} // namespace nudge::sim

#endif
