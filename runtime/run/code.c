#include "run/code.h"

#include "mechanism/mechanism.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <stddef.h>
#include <sys/auxv.h>

static const void *module_at(const void *address) {
  struct dl_find_object found;
  return _dl_find_object((void *)address, &found) == 0 ? found.dlfo_link_map : NULL;
}

bool nudge_code_is_runtime(uintptr_t address) {
  return module_at((void *)address) == module_at((void *)nudge_code_is_runtime);
}

/* The address of a function of libc's may be that of a stub in the program. A string's is not. */
bool nudge_code_is_system(uintptr_t address) {
  if (nudge_is_repeating_call && nudge_is_repeating_call(address))
    return true;
  const void *module = module_at((void *)address);
  return module && (module == module_at(gnu_get_libc_version()) ||
                    module == module_at((void *)getauxval(AT_SYSINFO_EHDR)));
}
