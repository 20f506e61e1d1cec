/* The demo's computations. workloads.c is compiled twice, to define each table. */
#ifndef WORKLOADS_H
#define WORKLOADS_H

#include <stdint.h>

enum { WORKLOAD_COUNT = 4 };

struct workload {
  const char *name;
  uint64_t (*run)(void); /* Returns a checksum of its result. */
};

extern const struct workload plain_workloads[WORKLOAD_COUNT];
extern const struct workload probed_workloads[WORKLOAD_COUNT];

#endif
