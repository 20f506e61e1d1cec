// AddressSanitizer is silent about clean tasks, and finds a real fault in one.
//
// RUN: nudge-c++ -O1 -g -fsanitize=address %s -o %t && %schedules %t 2>&1 | count 0
// RUN: env WORKERS=2 ASAN_OPTIONS=detect_stack_use_after_return=0 %t 2>&1 | count 0
// RUN: env ASAN_OPTIONS=symbolize=0 not %t overflow 2>&1 | FileCheck %s
//
// CHECK: AddressSanitizer: stack-buffer-overflow
// CHECK: is located in stack of thread

#include "Inputs/move.h"
#include <cstring>
#include <memory>

namespace {

volatile size_t excess;

NOINLINE void throwThroughFrames(int depth) {
  char frame[100];
  char *volatile bytes = frame;
  std::memset(bytes, depth, sizeof frame + excess);
  if (depth == 0) {
    be_preempted(1);
    throw depth;
  }
  throwThroughFrames(depth - 1);
}

void useStackAndHeap(void *) {
  auto owned = std::make_unique<int>(1);
  try {
    throwThroughFrames(8);
  } catch (int) {
    be_preempted(2);
  }
  char reused[2000];
  char *volatile bytes = reused;
  std::memset(bytes, *owned, sizeof reused);
}

// When the program exits, only a waiting task's stack points to its block.
void exitBesideOwner(void *) {
  static int owns;
  nudge_detach(spawn(
      [](void *) {
        void *volatile block = std::malloc(100);
        set_flag(&owns, 1);
        nudge_sleep(NUDGE_FOREVER);
        std::free(block);
      },
      nullptr));
  await_flag(&owns, 1);
  std::exit(0);
}

} // namespace

int main(int argc, char **) {
  excess = argc - 1;
  run(run_movers, reinterpret_cast<void *>(useStackAndHeap));
  run(run_movers, reinterpret_cast<void *>(useStackAndHeap));
  run(exitBesideOwner, nullptr);
}
