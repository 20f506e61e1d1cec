#ifndef TESTS_SIM_REQUIRE_H
#define TESTS_SIM_REQUIRE_H

#include <stdio.h>
#include <unistd.h>

// Takes no lock of libc's, so that a handler may use it.
#define REQUIRE(condition)                                                                         \
  ((condition) ? (void)0 : (dprintf(2, "line %d: %s\n", __LINE__, #condition), _exit(1)))

#endif
