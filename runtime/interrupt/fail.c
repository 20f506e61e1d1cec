#include "interrupt/fail.h"

#include "interrupt/thread.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void nudge_fail(const char *format, ...) {
  nudge_hold();
  char message[256];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  (void)dprintf(STDERR_FILENO, "nudge: %s\n", message);
  abort();
}
