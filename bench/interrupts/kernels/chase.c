/* Pointer chasing, through lists that fit in the cache and lists that do not, by turns. */
#include "workload.h"

enum { SHORT_LIST = 1000, LONG_LIST = 100000, ROUNDS = 15, SHORT_WALKS = 1000 };

struct item {
  struct item *next;
  uint64_t value;
};

static struct item *short_list, *long_list;
static uint64_t total;

/* Inserts each item after a random earlier one. */
static struct item *shuffled_list(uint32_t count) {
  struct item *items = allocate(count, sizeof *items);
  for (uint32_t i = 1; i < count; i++) {
    struct item *before = &items[random_below(i)];
    items[i] = (struct item){before->next, random_below(1000)};
    before->next = &items[i];
  }
  return items;
}

static uint64_t sum_above(const struct item *list, uint64_t floor) {
  uint64_t sum = 0;
  for (const struct item *item = list; item; item = item->next)
    if (item->value > floor)
      sum += item->value;
  return sum;
}

void workload_setup(void) {
  short_list = shuffled_list(SHORT_LIST);
  long_list = shuffled_list(LONG_LIST);
}

void workload_run(void) {
  total = 0;
  for (int round = 0; round < ROUNDS; round++) {
    for (int walk = 0; walk < SHORT_WALKS; walk++)
      total += sum_above(short_list, walk);
    total += sum_above(long_list, round);
  }
}

uint64_t workload_checksum(void) {
  return total;
}
