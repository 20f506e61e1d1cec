/* The state of a check whose interval adapts. Times are in ticks. */
#ifndef NUDGE_SOURCE_ADAPT_H
#define NUDGE_SOURCE_ADAPT_H

#include <stdint.h>

struct nudge_adaptation {
  double overhead;
  int64_t shortest, longest, interval;
  int64_t cost;  /* Of a check that finds nothing, without the probe's part. */
  int64_t price; /* The time that earns one check. */
  int64_t most_credit;
  uint64_t paid_at; /* The checks so far are earned then. */
  uint64_t last_event;
  int64_t gap; /* The usual time between events. */
  uint32_t checks;
};

#endif
