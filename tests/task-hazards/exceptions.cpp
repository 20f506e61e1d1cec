// A task that is preempted in a catch block or an unwinding destructor keeps its own exceptions.
//
// RUN: nudge-c++ -O2 -c %s -o %t.o
// RUN: nudge-c++ %t.o -o %t && %schedules %t
// RUN: nudge-c++ -static %t.o -o %t.static && env WORKERS=2 %t.static
// RUN: %if cross %{ %cross-c++ -O2 %s -o %t.cross && env WORKERS=2 %cross-run %t.cross %}

#include "Inputs/move.h"
#include <exception>

namespace {

struct Error {
  uint64_t id;
};

struct Unwound {
  ~Unwound() {
    be_preempted(1);
    EXPECT(std::uncaught_exceptions() == 1);
  }
};

void throwAndCatch(void *) {
  const uint64_t id = nudge_task_id(nudge_current());
  try {
    try {
      const Unwound unwound;
      throw Error{id};
    } catch (const Error &error) {
      be_preempted(2);
      EXPECT(error.id == id && std::uncaught_exceptions() == 0);
      throw;
    }
  } catch (const Error &error) {
    be_preempted(3);
    EXPECT(error.id == id);
  }
  EXPECT(!std::current_exception());
}

} // namespace

int main() {
  run(run_movers, reinterpret_cast<void *>(throwAndCatch));
}
