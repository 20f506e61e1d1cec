// SPDX-License-Identifier: GPL-2.0-only
/*
 * From the interval, which is a time, to the budget, which is work.
 *
 * A poll that finds nothing must be cheap, so it learns nothing. The rate is corrected in downcalls
 * instead, from the number of polls in a few milliseconds. A program that lies about its polls can
 * move the rate only as far as MOST_RATE, and the watchdog does not depend on it.
 */
#include <linux/cpumask.h>
#include <linux/minmax.h>
#include <linux/mm.h>
#include <linux/moduleparam.h>
#include <linux/sched/clock.h>
#include <linux/time64.h>

#include "nudge.h"

enum {
  SHORTEST_NS = 200,
  LONGEST_NS = 10 * NSEC_PER_MSEC,
  /* In units of work for 1024 ns. */
  LEAST_RATE = 16,
  FIRST_RATE = 2 * 1024,
  MOST_RATE = 32 * 1024,
  /* However slow the processor, it does some work between two polls. */
  LEAST_BUDGET = 128,
  WINDOW_NS = 3 * NSEC_PER_MSEC,
  FEWEST_POLLS = 8,
  FEWEST_HITS = 4,
};

static unsigned int interval_ns = 5000;
static unsigned int max_hit_rate;
static unsigned int watchdog_ms = 100;

static int set_interval(const char *text, const struct kernel_param *parameter) {
  return param_set_uint_minmax(text, parameter, SHORTEST_NS, LONGEST_NS);
}

static int set_watchdog(const char *text, const struct kernel_param *parameter) {
  return param_set_uint_minmax(text, parameter, 2, 600 * MSEC_PER_SEC);
}

module_param_call(interval_ns, set_interval, param_get_uint, &interval_ns, 0644);
module_param_call(watchdog_ms, set_watchdog, param_get_uint, &watchdog_ms, 0644);
module_param(max_hit_rate, uint, 0644);

/* Polls this far apart cannot exceed the rate of hits, so there is no call to go further. */
static u64 longest_interval(void) {
  unsigned int limit = READ_ONCE(max_hit_rate);
  u64 adapted = limit ? min_t(u64, NSEC_PER_SEC / limit, LONGEST_NS) : 0;
  return max_t(u64, READ_ONCE(interval_ns), adapted);
}

u64 nudge_patience_ns(void) {
  return ((u64)READ_ONCE(watchdog_ms) * NSEC_PER_MSEC / 2) + (4 * longest_interval());
}

void nudge_pace_update(struct nudge_pace *pace) {
  u64 interval = min((u64)READ_ONCE(interval_ns) << pace->doublings, longest_interval());
  if (!pace->rate)
    pace->rate = FIRST_RATE;
  pace->disturbed |= interval != pace->interval_ns;
  pace->interval_ns = interval;
  pace->budget = max_t(u64, interval * pace->rate / 1024, LEAST_BUDGET);
}

void nudge_pace_hit(struct nudge_pace *pace) {
  pace->hits++;
  unsigned int limit = READ_ONCE(max_hit_rate);
  if (!limit) {
    pace->doublings = 0;
    nudge_pace_update(pace);
    return;
  }
  u64 now = local_clock();
  u64 allowed = (now - pace->counted_from) / max_t(u64, NSEC_PER_SEC / limit, 1);
  u64 hits = pace->hits - pace->counted_hits;
  if (now - pace->counted_from < WINDOW_NS || max(hits, allowed) < FEWEST_HITS)
    return;
  if (hits > allowed && pace->interval_ns < longest_interval())
    pace->doublings++;
  else if (2 * hits <= allowed && pace->doublings)
    pace->doublings--;
  pace->counted_from = now;
  pace->counted_hits = pace->hits;
  nudge_pace_update(pace);
}

void nudge_pace_report(struct nudge_pace *pace, u64 polls) {
  pace->polls += min_t(u64, polls, U32_MAX);
  u64 now = local_clock();
  u64 elapsed = now - pace->timed_from;
  u64 made = min_t(u64, pace->polls - pace->timed_polls, SZ_16M);
  if (!pace->disturbed) {
    if (elapsed < WINDOW_NS || made < FEWEST_POLLS)
      return;
    u64 rate = made * pace->budget * 1024 / elapsed;
    rate = clamp_t(u64, rate, pace->rate / 2, 2ULL * pace->rate);
    pace->rate = clamp_t(u64, rate, LEAST_RATE, MOST_RATE);
  }
  nudge_pace_update(pace);
  pace->disturbed = false;
  pace->timed_from = now;
  pace->timed_polls = pace->polls;
}

int nudge_show_counter(char *page, int length, const char *name, u64 __percpu *counter) {
  unsigned int cpu;
  length += scnprintf(page + length, PAGE_SIZE - length, "%s", name);
  for_each_online_cpu(cpu) {
    length += scnprintf(page + length, PAGE_SIZE - length, " %llu", *per_cpu_ptr(counter, cpu));
  }
  return length + scnprintf(page + length, PAGE_SIZE - length, "\n");
}

int nudge_show_pace(char *page, struct nudge_pace __percpu *pace) {
  int length = nudge_show_counter(page, 0, "interval_ns", &pace->interval_ns);
  length = nudge_show_counter(page, length, "polls", &pace->polls);
  return nudge_show_counter(page, length, "hits", &pace->hits);
}
