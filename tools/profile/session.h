// A run of the program under the profiler.
#ifndef NUDGE_TOOLS_PROFILE_SESSION_H
#define NUDGE_TOOLS_PROFILE_SESSION_H

#include "profile/program.h"
#include "profile/watch.h"

namespace nudge {

class Session {
public:
  /// Makes the board, and names it in this process's environment.
  explicit Session(uint64_t intervalNs);

  /// Samples until the program ends, and returns its status as waitpid() gives it.
  int follow(const Program &program);

  const Profile &profile() const { return shared.profile; }

private:
  void survey();
  std::optional<int> collectNews(pid_t program);

  nudge_board *board = nullptr;
  Instruments shared;
  std::map<uint32_t, Watch> watches; ///< By slot.
};

} // namespace nudge

#endif
