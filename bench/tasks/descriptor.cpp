// Prints the median and the p99, in ns, of the time from a write to a pipe until its reader knows.
//
// Usage: descriptor READER-CORE WRITER-CORE INTERVAL-NS
//
// The reader computes, and has a handler for the pipe. With an interval of 0 it does nothing but
// try to read, which shows what the machine allows. The time starts before the write is called.
#include "../runtimes/service.h"
#include "samples.h"

#include <atomic>
#include <fcntl.h>
#include <nudge/source.h>
#include <random>
#include <thread>
#include <unistd.h>

namespace {

constexpr size_t events = 10'000;

Samples<events> latencies;
std::atomic<size_t> received;
int ends[2];

void moveTo(const char *core) {
  cpu_set_t cores;
  CPU_ZERO(&cores);
  CPU_SET(std::strtoul(core, nullptr, 10), &cores);
  if (sched_setaffinity(0, sizeof cores, &cores) < 0)
    fail("sched_setaffinity", errno);
}

// Each write comes a random time after the last was seen, so at any point of the interval.
void writeTimes(const char *core) {
  moveTo(core);
  std::minstd_rand random(static_cast<unsigned>(getpid()));
  for (size_t sent = 0; sent < events; sent++) {
    const int64_t due = nowNs() + std::uniform_int_distribution(10'000, 50'000)(random);
    int64_t now = 0;
    while (now < due)
      now = nowNs();
    if (write(ends[1], &now, sizeof now) < 0)
      fail("write", errno);
    while (received <= sent) {
    }
  }
}

void onReadable(void *, int) {
  const int64_t now = nowNs();
  int64_t written = 0;
  if (read(ends[0], &written, sizeof written) > 0) {
    latencies.add(now - written);
    received++;
  }
}

void computeWithHandler(uint64_t intervalNs) {
  int status = nudge_check_every(intervalNs);
  if (status >= 0)
    status = nudge_on_fd(ends[0], POLLIN, 0, onReadable, nullptr);
  if (status < 0)
    fail("cannot add the source", -status);
  while (received < events)
    serve({.id = 0, .amount = 1'000'000, .result = 0});
}

void spinOnPipe() {
  for (int64_t written = 0; received < events;)
    if (read(ends[0], &written, sizeof written) > 0) {
      latencies.add(nowNs() - written);
      received++;
    }
}

} // namespace

int main(int argc, char **argv) {
  if (argc != 4)
    fail("usage: descriptor READER-CORE WRITER-CORE INTERVAL-NS", EINVAL);
  if (pipe2(ends, O_NONBLOCK) < 0)
    fail("pipe2", errno);
  const std::jthread writer(writeTimes, argv[2]);
  moveTo(argv[1]);
  if (const uint64_t intervalNs = std::strtoull(argv[3], nullptr, 10))
    computeWithHandler(intervalNs);
  else
    spinOnPipe();
  std::printf("%ld %ld\n", latencies.percentile(50), latencies.percentile(99));
}
