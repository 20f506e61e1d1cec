#include "spin.h"

void spin(const volatile int *ticks, int goal) {
  while (*ticks < goal) {
  }
}
