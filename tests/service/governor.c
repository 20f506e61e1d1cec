// The governor on a simulated clock, with seeded costs: the cap is held, and it is used.
// RUN: %clang -O1 -I%root/runtime -I%root/include %s %root/runtime/service/governor.c -o %t && %t
// TIDY: -Iruntime

#include "Inputs/service.h"

#include "service/governor.h"

#define SECOND (1000 * MS)

struct outcome {
  double share, rate;
  uint64_t longest_wait;
};

static uint64_t seed = 88172645463325252;

/* An endless flood, served up to 5 us late. */
static struct outcome flood(nudge_policy policy, uint64_t request_ns, uint64_t length) {
  policy.turn_ns = 100 * US;
  const uint64_t start = 77 * SECOND;
  struct nudge_governor_state governor = nudge_governor_make(&policy, start);
  uint64_t now = start, busy = 0, total = 0, longest_wait = 0;
  while (now - start < length) {
    uint64_t wait = nudge_governor_wait(&governor, now);
    longest_wait = wait > longest_wait ? wait : longest_wait;
    now += wait + (next_random(&seed) % (5 * US));
    unsigned allowance = nudge_governor_allowance(&governor, now), served = 0;
    uint64_t cost = 0;
    for (; served < allowance && cost < policy.turn_ns; served++)
      cost += (request_ns / 2) + (next_random(&seed) % (request_ns + 1));
    nudge_governor_charge(&governor, now, now + cost, cost, served);
    now += cost;
    busy += cost;
    total += served;
  }
  double took = (double)(now - start);
  return (struct outcome){(double)busy / took, (double)total * 1e9 / took, longest_wait};
}

static bool is_near(double value, double wanted) {
  return value > 0.97 * wanted && value < 1.03 * wanted;
}

static void delays_double_from_10_us(void) {
  nudge_policy policy = {.cap = 0.01, .turn_ns = 100 * US, .governor = NUDGE_BACK_OFF};
  uint64_t now = SECOND;
  struct nudge_governor_state governor = nudge_governor_make(&policy, now);
  EXPECT(nudge_governor_charge(&governor, now - (2 * MS), now, 2 * MS, 1));
  uint64_t delay = 10 * US;
  for (bool held = true; held; delay *= 2) {
    EXPECT(nudge_governor_wait(&governor, now) == delay);
    now += delay;
    EXPECT(nudge_governor_allowance(&governor, now) == 1);
    held = nudge_governor_charge(&governor, now, now, 0, 1);
  }
  EXPECT(delay > 80 * MS && nudge_governor_wait(&governor, now) == 0);
}

static void never_delays_a_light_load(void) {
  nudge_policy policy = {.cap = 0.05, .turn_ns = 100 * US};
  struct nudge_governor_state governor = nudge_governor_make(&policy, SECOND);
  for (uint64_t now = SECOND; now < 2 * SECOND; now += next_random(&seed) % (200 * US))
    EXPECT(!nudge_governor_charge(&governor, now, now + US, US, 1));
}

int main(void) {
  const double caps[] = {0.001, 0.01, 0.05, 0.25, 0.75};
  for (size_t i = 0; i < sizeof caps / sizeof *caps; i++) {
    for (uint64_t cost = 2 * US; cost <= 200 * US; cost *= 10) {
      double cap = caps[i];
      uint64_t length = SECOND + (uint64_t)((double)(200 * MS) / cap);
      double capped_rate = cap * 1e9 / (double)cost;
      EXPECT(is_near(flood((nudge_policy){.cap = cap}, cost, length).share, cap));
      EXPECT(flood((nudge_policy){.cap = cap, .governor = NUDGE_BACK_OFF}, cost, length).share <
             1.1 * cap);
      /* A minimum below the cap's rate changes nothing, and one above it wins. */
      nudge_policy policy = {.cap = cap, .min_rate = capped_rate / 2};
      struct outcome outcome = flood(policy, cost, length);
      EXPECT(is_near(outcome.share, cap));
      EXPECT((double)outcome.longest_wait <= (1e9 / policy.min_rate) + (double)MS);
      policy.min_rate = 1.2 * capped_rate;
      EXPECT(is_near(flood(policy, cost, length).rate, policy.min_rate));
    }
  }
  delays_double_from_10_us();
  never_delays_a_light_load();
  return 0;
}
