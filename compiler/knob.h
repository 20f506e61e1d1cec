#pragma once
#include <cstdlib>
#define KNOB(name, value)                                                                          \
  ([] {                                                                                            \
    static int v = getenv("K_" #name) ? atoi(getenv("K_" #name)) : (value);                        \
    return v;                                                                                      \
  }())
