/* The routing table, which the dispatcher and the generator both make from one seed. */
#ifndef ROUTES_H
#define ROUTES_H

#include <stdint.h>

enum {
  ROUTES = 16000,
  UNROUTED_QUEUE = 0, /* Gets whatever no route covers, or is not IPv4. */
};

struct route {
  uint32_t prefix;
  uint8_t length;
  uint8_t queue;
};

/* Makes distinct routes of 12 to 32 bits, many of them inside others. */
void routes_make(struct route routes[ROUTES], unsigned queues);

/* Finds the longest match plainly, without DPDK, so that the dispatcher can be checked by it. */
unsigned routes_find_queue(const struct route routes[ROUTES], uint32_t address);

#endif
