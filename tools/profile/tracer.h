// Brief stops of running threads.
//
// A thread is traced only from attach() to its release, some tens of microseconds. Under lasting
// tracing, every signal would wait for us, ignored ones would cause EINTR, and setuid programs
// would lose their privileges.
#ifndef NUDGE_TOOLS_PROFILE_TRACER_H
#define NUDGE_TOOLS_PROFILE_TRACER_H

#include "profile/repair.h"

#include <map>

namespace nudge {

class Tracer {
public:
  /// Starts to trace a thread, which does not notice. Returns whether it could.
  bool attach(pid_t tid);

  /// Asks an attached thread to stop. waitpid() says when it has.
  static void interrupt(pid_t tid);

  /// Takes a status from waitpid(), and lets the thread go on as if it had never stopped.
  void release(pid_t tid, int status);

  bool traces(pid_t tid) const { return traced.contains(tid); }

  /// Lets go of every thread, for processes that outlive the program.
  void releaseAll();

private:
  struct Traced {
    std::optional<Remainder> rest;
    bool inCall = false;
  };

  bool keepsRepairing(pid_t tid, Traced &thread, int status) const;

  std::map<pid_t, Traced> traced;
  bool leaving = false;
};

} // namespace nudge

#endif
