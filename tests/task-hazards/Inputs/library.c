#include <errno.h>

static _Thread_local long in_library;

/* The compiler is free to work out both addresses once, before the call. */
int keeps_in_library(int value, void (*meanwhile)(int)) {
  in_library = value;
  errno = value;
  meanwhile(2);
  return in_library == value && errno == value;
}
