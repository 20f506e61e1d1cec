/* SPDX-License-Identifier: GPL-2.0-only */
/* Shared by the programs that run in the guest. */
#ifndef NUDGE_GUEST_H
#define NUDGE_GUEST_H

#include <err.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#define PARAMETERS "/sys/module/nudge/parameters/"

/* For a call that sets errno, and for a result that must be so. */
#define TRY(call) ((call) >= 0 ? (void)0 : err(1, "%s", #call))
#define EXPECT(condition) ((condition) ? (void)0 : errx(1, "expected %s", #condition))

static inline uint64_t clock_ns(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return ((uint64_t)now.tv_sec * 1000000000) + (uint64_t)now.tv_nsec;
}

static inline uint64_t now_ns(void) {
  return clock_ns(CLOCK_MONOTONIC);
}

/* As nudge_polled_status(), or 1 in a program that was built without probes. */
int polled_status(void);

/* Some work in user mode, whose result shows a register that a poll has changed. */
void churn(unsigned rounds);

void run_on(int cpu);

/* Starts a thread, and waits until it has asked for polled delivery. */
void start_thread(int cpu, void (*body)(void));

/* Notes the kernel's counters. */
void begin(void);

/* Prints a line of JSON: how far each counter has moved since begin(), and then these fields. */
__attribute__((format(printf, 1, 2))) void end(const char *fields, ...);

/* The commands of `work`, each with one number. */
void compute(long milliseconds);
void doze(long milliseconds);
void timers(long count);
void wake(long count);
void console(long bytes);
void disk(long blocks);
void udp(long count);
void flood(long milliseconds);
void stall(long unused);
void revoked(long unused);
void lockout(long unused);
void migrate(long count);
void refusals(long unused);
void family(long unused);

#endif
