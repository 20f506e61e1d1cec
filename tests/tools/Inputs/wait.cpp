// spin() again, for libraries that the C++ compiler links.
#include "spin.h"

#include <functional>

void spin(const volatile int *ticks, int goal) {
  const std::function<bool()> done = [=] { return *ticks >= goal; };
  while (!done()) {
  }
}
