/*
 * Decides when a service may take its next turn. Times are in nanoseconds, from any one clock.
 *
 * A turn is earned by its time divided by the cap, and `paid_at` is when all turns so far are. Idle
 * time earns a little credit, so a light load is never delayed. The minimum rate is a second clock
 * of the same kind: when it says that a request is owed, that is served whatever the debt.
 */
#ifndef NUDGE_SERVICE_GOVERNOR_H
#define NUDGE_SERVICE_GOVERNOR_H

#include <nudge/service.h>
#include <stdbool.h>

struct nudge_governor_state {
  double cap;
  double gap; /* Between requests at the minimum rate. Zero if there is none. */
  bool backs_off;
  uint64_t pause; /* How long a pause goes on after the debt is paid. */
  uint64_t most_credit;
  uint64_t refill; /* The longest time that the queues get to fill. */

  uint64_t paid_at;
  uint64_t open_at;
  uint64_t delay; /* The last one of the back-off. */
  uint64_t owed_at;
  bool limiting; /* From a pause until the credit is full again. */
};

/* The policy must have a cap and a length of turn. */
struct nudge_governor_state nudge_governor_make(const nudge_policy *policy, uint64_t now);

/* How long until the next turn. */
uint64_t nudge_governor_wait(const struct nudge_governor_state *governor, uint64_t now);

/* How many requests a turn may serve, once there is no wait. */
unsigned nudge_governor_allowance(const struct nudge_governor_state *governor, uint64_t now);

/* Accounts for a turn. Returns whether it has left a debt. */
bool nudge_governor_charge(struct nudge_governor_state *governor, uint64_t begun, uint64_t ended,
                           uint64_t cost, unsigned served);

/*
 * While the cap is what limits a requester, answering sooner gains it nothing, and small turns
 * waste its share. If that is so, this puts off the next turn a little and returns true.
 */
bool nudge_governor_linger(struct nudge_governor_state *governor, uint64_t now, uint64_t cost);

#endif
