#include "run/real.h"

#include "interrupt/fail.h"

#include <dlfcn.h>

/* The linker marks the ends of the section. */
extern struct nudge_real first_slot[] __asm__("__start_nudge_real");
extern struct nudge_real end_of_slots[] __asm__("__stop_nudge_real");

bool nudge_real_is_ready;

void *nudge_real_find(struct nudge_real *real) {
  void *function = real->function = dlsym(RTLD_NEXT, real->name);
  if (!function)
    nudge_fail("the program called %s, which this libc does not have", real->name);
  return function;
}

__attribute__((constructor(101))) static void find_all(void) {
  for (struct nudge_real *real = first_slot; real < end_of_slots; real++)
    real->function = dlsym(RTLD_NEXT, real->name);
  (void)dlerror();
  nudge_real_is_ready = true;
}
