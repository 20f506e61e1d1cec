// Samples a container every 5 us while it changes. A guard keeps the handler out of each change.
#include <nudge/nudge.hpp>

#include <cstdio>
#include <vector>

int main() try {
  std::vector<unsigned> primes;
  std::vector<unsigned> samples;
  nudge::interrupt sampler = nudge::every(std::chrono::microseconds(5), [&] {
    if (!primes.empty())
      samples.push_back(primes.back());
  });

  for (unsigned n = 2; n < 200000; ++n) {
    unsigned divisor = 2;
    while (divisor * divisor <= n && n % divisor != 0)
      ++divisor;
    if (divisor * divisor > n) {
      const nudge::disable_guard guard;
      primes.push_back(n);
    }
  }

  sampler.cancel();
  std::printf("%zu primes, %zu samples\n", primes.size(), samples.size());
} catch (const std::exception &error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
