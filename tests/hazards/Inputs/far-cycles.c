#include "cycles.h"

unsigned far_tree(unsigned depth) {
  return near_tree(depth) + 1;
}

void far_tail(void) {
  __attribute__((musttail)) return near_tail();
}
