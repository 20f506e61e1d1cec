// Checks of the processor and the kernel.
#include "doctor/checks.h"

#include <cerrno>
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <linux/io_uring.h>
#include <nudge/source.h>
#include <nudge/task.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifdef __x86_64__
#include <cpuid.h>
#else
#include <sys/auxv.h>
#endif

namespace nudge::doctor {
namespace {

#ifdef __x86_64__
constexpr const char *counterName = "rdtsc";

uint64_t readCounter() {
  return __builtin_ia32_rdtsc();
}

bool counterIsSteady() {
  constexpr unsigned powerLeaf = 0x80000007, invariantTsc = 1U << 8;
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
  return __get_cpuid(powerLeaf, &eax, &ebx, &ecx, &edx) && (edx & invariantTsc);
}

const char *widestVectors() {
  if (__builtin_cpu_supports("avx512f"))
    return "AVX-512";
  return __builtin_cpu_supports("avx") ? "AVX" : "SSE";
}
#else
constexpr const char *counterName = "cntvct_el0";

uint64_t readCounter() {
  uint64_t count = 0;
  asm volatile("mrs %0, cntvct_el0" : "=r"(count));
  return count;
}

bool counterIsSteady() {
  return true;
}

const char *widestVectors() {
  return getauxval(AT_HWCAP) & HWCAP_SVE ? "SVE" : "NEON";
}
#endif

struct CounterSpeed {
  double nsPerRead;
  double megahertz;
};

/// Takes the quickest of several batches, which is one that kept the core.
CounterSpeed measureCounter() {
  constexpr int batches = 20, reads = 10000;
  CounterSpeed best{INFINITY, 0};
  for (int batch = 0; batch < batches; ++batch) {
    const auto start = std::chrono::steady_clock::now();
    const uint64_t first = readCounter();
    uint64_t last = first;
    for (int read = 1; read < reads; ++read)
      last = readCounter();
    const double ns =
        std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
    if (ns / reads < best.nsPerRead)
      best = {ns / reads, static_cast<double>(last - first) / ns * 1000};
  }
  return best;
}

std::string rounded(double value) {
  return std::to_string(std::lround(value));
}

} // namespace

Finding checkCycleCounter() {
  const CounterSpeed speed = measureCounter();
  const std::string detail = std::string(counterName) + ", " + rounded(speed.megahertz) + " MHz, " +
                             rounded(speed.nsPerRead) + " ns a read";
  // Above this, one read takes 2% of a 5 us period.
  constexpr double slowReadNs = 100;
  if (speed.nsPerRead > slowReadNs)
    return {detail + ": slow, and probably emulated",
            "let the virtual machine read the counter directly, or use longer periods"};
  if (!counterIsSteady())
    return {detail + ": the processor does not promise a steady rate",
            "in a virtual machine, expose the invtsc feature; elsewhere, fix the core's frequency"};
  return {detail};
}

Finding checkVectorState() {
  return {std::string(widestVectors()) + " registers are kept across handlers"};
}

/// The runtime says which back end it takes, and a ring of our own says why.
Finding checkIoUring() {
  const char *const setting = std::getenv("NUDGE_BACKEND");
  const std::string wanted = setting && *setting ? setting : "auto";
  if (wanted != "auto" && wanted != "epoll")
    return {"NUDGE_BACKEND is '" + wanted + "', which stops programs that use tasks or sources",
            "unset it, or set it to auto or epoll"};
  const char *const backend = nudge_backend();
  if (!backend)
    return {"neither io_uring nor epoll can be opened", "raise the limit on open files"};
  const std::string served = std::string("I/O is served by ") + backend;
  if (std::strcmp(backend, "io_uring") == 0)
    return {served + ", with DEFER_TASKRUN"};
  if (wanted == "epoll")
    return {served + ", as NUDGE_BACKEND asks"};

  io_uring_params params{};
  params.flags =
      IORING_SETUP_DEFER_TASKRUN | IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_TASKRUN_FLAG;
  const long ring = syscall(SYS_io_uring_setup, 1, &params);
  const int error = errno;
  if (ring >= 0)
    close(static_cast<int>(ring));
  else if (error == EINVAL)
    return {served + ": io_uring lacks DEFER_TASKRUN", "use Linux 6.1 or later"};
  return {served + ": io_uring is refused (" +
              (ring >= 0 ? "a ring can be made, but not used" : std::strerror(error)) + ")",
          "allow io_uring in the container's seccomp profile and in kernel.io_uring_disabled"};
}

/// Few machines have user interrupts, and none needs them, so their lack calls for no fix.
Finding checkMechanisms() {
  if (const char *const obstacle = nudge_mechanism_obstacle(NUDGE_SIGNALS))
    return {std::string("probes and flags; ") + obstacle};
  if (const char *const obstacle = nudge_mechanism_obstacle(NUDGE_USER_INTERRUPTS))
    return {std::string("probes, flags and signals; ") + obstacle};
  return {"probes, flags, signals and user interrupts"};
}

} // namespace nudge::doctor
