// A futex wait inside libstdc++ suspends the task and not its worker, and wakes pass between tasks
// and kernel threads. A value goes down a line of both, whose members all wait for it beforehand.
//
// RUN: nudge-c++ -O1 %s -o %t && %schedules %t

#include "../posix/Inputs/tasks.h"
#include <future>

namespace {

constexpr int Members = 12;

void passOn(void *arg) {
  auto *own = static_cast<std::promise<int> *>(arg);
  own[1].set_value(own->get_future().get() + 1);
}

void first(void *) {
  std::promise<int> line[Members + 1];
  party members[Members];
  for (int i = Members - 1; i >= 0; i--)
    begin(&members[i], i % 4 < 2, passOn, &line[i]);
  nudge_sleep(5 * MILLISECOND);
  line[0].set_value(0);
  EXPECT(line[Members].get_future().get() == Members);
  for (party &member : members)
    finish(&member);
}

} // namespace

int main() {
  run(first, nullptr);
}
