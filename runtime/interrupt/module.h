/* Reading the dynamic section of a loaded program or library. */
#ifndef NUDGE_INTERRUPT_MODULE_H
#define NUDGE_INTERRUPT_MODULE_H

#include <link.h>
#include <stdbool.h>
#include <string.h>

/* The names of the module's symbols and libraries. */
struct nudge_strings {
  const char *start;
  size_t bytes;
};

static inline struct nudge_strings nudge_module_strings(const struct link_map *module) {
  uintptr_t start = 0;
  size_t bytes = 0;
  for (const Elf64_Dyn *entry = module->l_ld; entry->d_tag != DT_NULL; entry++) {
    if (entry->d_tag == DT_STRTAB)
      start = entry->d_un.d_ptr;
    if (entry->d_tag == DT_STRSZ)
      bytes = entry->d_un.d_val;
  }
  /* The loader leaves the address relative where the section is read-only. */
  return (struct nudge_strings){(char *)(start < module->l_addr ? start + module->l_addr : start),
                                bytes};
}

static inline bool nudge_module_needs(const struct link_map *module, const char *library) {
  const char *strings = nudge_module_strings(module).start;
  for (const Elf64_Dyn *entry = module->l_ld; strings && entry->d_tag != DT_NULL; entry++)
    if (entry->d_tag == DT_NEEDED && strstr(strings + entry->d_un.d_val, library))
      return true;
  return false;
}

#endif
