#include "posix/allocator.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

struct nudge_code nudge_allocator_code;

#ifndef NUDGE_STATIC

/* Such a library may hold more than an allocator, and be preempted with a lock. */
static bool needs_runtime(const struct link_map *library) {
  const char *strings = NULL;
  for (const Elf64_Dyn *entry = library->l_ld; entry->d_tag != DT_NULL; entry++)
    if (entry->d_tag == DT_STRTAB)
      strings = (const char *)entry->d_un.d_ptr;
  /* The loader leaves the address relative where the section is read-only. */
  if ((uintptr_t)strings < library->l_addr)
    strings += library->l_addr;
  for (const Elf64_Dyn *entry = library->l_ld; strings && entry->d_tag != DT_NULL; entry++)
    if (entry->d_tag == DT_NEEDED && strstr(strings + entry->d_un.d_val, "libnudge.so"))
      return true;
  return false;
}

static int find_segment(struct dl_phdr_info *module, size_t size, void *address) {
  (void)size;
  for (int i = 0; i < module->dlpi_phnum; i++) {
    const Elf64_Phdr *header = &module->dlpi_phdr[i];
    struct nudge_code code = {module->dlpi_addr + header->p_vaddr, header->p_memsz};
    if (header->p_type == PT_LOAD && (uintptr_t)address - code.start < code.bytes) {
      nudge_allocator_code = code;
      return 1;
    }
  }
  return 0;
}

__attribute__((constructor)) static void find_allocator(void) {
  void *function = dlsym(RTLD_DEFAULT, "malloc");
  Dl_info symbol;
  struct link_map *library;
  if (function && dladdr1(function, &symbol, (void **)&library, RTLD_DL_LINKMAP) &&
      *library->l_name && !needs_runtime(library))
    dl_iterate_phdr(find_segment, function);
}

#endif
