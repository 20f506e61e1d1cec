// A chain of `amount` dependent steps, which takes the same time in every language.
#include "service.h"

void openService() {}

uint64_t serve(const Request &request) {
  uint64_t x = 1;
  for (uint64_t step = 0; step < request.amount; step++) {
    x ^= x << 13;
    x ^= x >> 7;
    x ^= x << 17;
  }
  return x;
}
