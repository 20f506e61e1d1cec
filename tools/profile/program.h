// The profiled program as a child process.
#ifndef NUDGE_TOOLS_PROFILE_PROGRAM_H
#define NUDGE_TOOLS_PROFILE_PROGRAM_H

#include "common/process.h"

#include <csignal>
#include <cstdint>
#include <system_error>

namespace nudge {

/// The program could not be started.
struct LaunchError : std::system_error {
  using std::system_error::system_error;
};

class Program {
public:
  /// Starts the command with our own files, signal state and environment. From here on, signals
  /// that would end this process are blocked, and wait() passes them on.
  explicit Program(Arguments command);

  pid_t pid() const { return child; }

  /// Sleeps until a child or a traced thread has news, a signal comes, or the time is up.
  void wait(uint64_t timeoutNs) const;

  /// Ends this process as the program ended: with the same status, or by the same signal.
  [[noreturn]] static void endLike(int waitStatus);

private:
  sigset_t awaited{};
  pid_t child = 0;
};

} // namespace nudge

#endif
