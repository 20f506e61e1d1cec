#include "routes.h"

#include <stdbool.h>
#include <stdlib.h>

enum { SHORTEST = 12 };

static uint32_t prefix_of(uint32_t address, unsigned length) {
  return address & UINT32_MAX << (32 - length);
}

static int compare(const void *left, const void *right) {
  const struct route *a = left, *b = right;
  if (a->length != b->length)
    return a->length - b->length;
  return (a->prefix > b->prefix) - (a->prefix < b->prefix);
}

/* Half are /24, and a tenth are longer, which costs rte_lpm a second lookup. */
static unsigned random_length(unsigned short seed[3]) {
  long kind = nrand48(seed) % 10;
  if (kind < 5)
    return 24;
  return kind < 9 ? SHORTEST + nrand48(seed) % (24 - SHORTEST) : 25 + nrand48(seed) % 8;
}

void routes_make(struct route routes[ROUTES], unsigned queues) {
  unsigned short seed[3] = {1, 2, 3};
  for (size_t count = 0; count < ROUTES;) {
    for (size_t i = count; i < ROUTES; i++) {
      unsigned length = random_length(seed);
      bool is_nested = i > 0 && nrand48(seed) % 4 == 0;
      uint32_t address = jrand48(seed);
      if (is_nested)
        address = routes[nrand48(seed) % i].prefix ^ (address & 0x3ff);
      routes[i] = (struct route){.prefix = prefix_of(address, length), .length = length};
    }
    qsort(routes, ROUTES, sizeof *routes, compare);
    count = 1;
    for (size_t i = 1; i < ROUTES; i++)
      if (compare(&routes[i], &routes[count - 1]) != 0)
        routes[count++] = routes[i];
  }
  for (size_t i = 0; i < ROUTES; i++)
    routes[i].queue = nrand48(seed) % queues;
}

unsigned routes_find_queue(const struct route routes[ROUTES], uint32_t address) {
  for (unsigned length = 32; length >= SHORTEST; length--) {
    struct route key = {.prefix = prefix_of(address, length), .length = length};
    const struct route *match = bsearch(&key, routes, ROUTES, sizeof key, compare);
    if (match)
      return match->queue;
  }
  return UNROUTED_QUEUE;
}
