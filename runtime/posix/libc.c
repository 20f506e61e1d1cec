/* Finds glibc's own versions of the functions in calls.h. */
#include "posix/calls.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and parameter lists. */
#ifdef NUDGE_STATIC

/* In libc.a each public name is a weak alias of an internal one. */
#define __pthread_setaffinity_np __pthread_setaffinity_new
#define DECLARE(name, prefix, parameters, arguments) int prefix##name parameters;
#define START(name, prefix, parameters, arguments) .name = prefix##name,
NUDGE_POSIX_CALLS(DECLARE)

#else

#include "interrupt/fail.h"

#include <dlfcn.h>

/* Where libc comes before the runtime in the search order, it has no next definition. */
static void *find(const char *name, const char *version) {
  void *const scopes[] = {RTLD_NEXT, RTLD_DEFAULT};
  for (int i = 0; i < 2; i++) {
    void *found = version ? dlvsym(scopes[i], name, version) : dlsym(scopes[i], name);
    if (found)
      return found;
  }
  nudge_fail("libc has no %s; nudge needs glibc 2.34 or later", name);
}

#define FIND(name, prefix, parameters, arguments) nudge_libc.name = find(#name, version);

/* dlsym takes the loader's lock, so this is done at once and not under some lock of the program. */
__attribute__((constructor)) static void find_all(void) {
  const char *version = NULL;
  NUDGE_POSIX_TAKING_CALLS(FIND)
  NUDGE_POSIX_PLAIN_CALLS(FIND)
  version = NUDGE_COND_VERSION;
  NUDGE_POSIX_COND_CALLS(FIND)
}

/* An allocator, or another library's constructor, may take a lock before our constructor runs. */
#define DEFINE_EARLY(name, prefix, parameters, arguments)                                          \
  static int early_##name parameters {                                                             \
    find_all();                                                                                    \
    return nudge_libc.name arguments;                                                              \
  }
#define START(name, prefix, parameters, arguments) .name = early_##name,
NUDGE_POSIX_CALLS(DEFINE_EARLY)

#endif
/* NOLINTEND(bugprone-macro-parentheses) */

struct nudge_libc nudge_libc = {NUDGE_POSIX_CALLS(START)};
