/* Finds libc's own version of a function that this library replaces. */
#ifndef NUDGE_RUN_REAL_H
#define NUDGE_RUN_REAL_H

#include <stdatomic.h>
#include <stdbool.h>

struct nudge_real {
  const char *name;
  void *_Atomic function;
};

/* Set once the constructor has run. Until then, a look-up calls dlsym(). */
extern bool nudge_real_is_ready;

void *nudge_real_find(struct nudge_real *real);

/* A constructor fills every slot in the section, so this is safe in a signal handler. */
#define NUDGE_REAL_NAMED(text)                                                                     \
  ({                                                                                               \
    static struct nudge_real slot __attribute__((section("nudge_real"), used)) = {.name = (text)}; \
    void *found = atomic_load_explicit(&slot.function, memory_order_relaxed);                      \
    __builtin_expect(!!found, 1) ? found : nudge_real_find(&slot);                                 \
  })

/* As in NUDGE_REAL(read)(fd, buffer, size). */
#define NUDGE_REAL(name) ((__typeof__(&(name)))NUDGE_REAL_NAMED(#name))

#endif
