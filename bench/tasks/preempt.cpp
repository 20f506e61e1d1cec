// Prints the cost of one preemption in ns, from the probe to the next task running.
//
// Two tasks on one worker read the clock in a loop. The cost is the median gap between two
// readings by different tasks, less the median gap between two readings by the same one.
#include "../runtimes/request.h"
#include "samples.h"

#include <nudge/interrupt.h>
#include <nudge/task.h>

namespace {

constexpr size_t preemptions = 4000;

Samples<preemptions> acrossTasks;
Samples<preemptions> withinTask;
volatile int64_t lastNs;
const void *volatile lastReader;

// Without a probe inside, a preemption cannot part a reading from its record.
NUDGE_NO_PROBES __attribute__((noinline)) void readClock(const void *reader) {
  const int64_t now = nowNs();
  (reader == lastReader ? withinTask : acrossTasks).add(now - lastNs);
  lastNs = now;
  lastReader = reader;
}

void compete(void *) {
  const char identity = 0;
  while (!acrossTasks.full())
    readClock(&identity);
  lastReader = nullptr;
}

void first(void *) {
  nudge_task *rival = nudge_spawn(compete, nullptr);
  if (rival == nullptr)
    fail("nudge_spawn", errno);
  compete(nullptr);
  nudge_join(rival);
}

} // namespace

int main() {
  nudge_config config{};
  config.workers = 1;
  config.long_quantum_ns = 10'000;
  if (const int status = nudge_run(&config, first, nullptr); status < 0)
    fail("nudge_run", -status);
  std::printf("%ld\n", acrossTasks.percentile(50) - withinTask.percentile(50));
}
