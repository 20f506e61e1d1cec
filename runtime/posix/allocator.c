#include "posix/allocator.h"

#include "posix/module.h"

#include <dlfcn.h>

struct nudge_code nudge_allocator_code;

#ifndef NUDGE_STATIC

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

/* A library with probes may hold more than an allocator, and be preempted with a lock. */
__attribute__((constructor)) static void find_allocator(void) {
  void *function = dlsym(RTLD_DEFAULT, "malloc");
  Dl_info symbol;
  struct link_map *library;
  if (function && dladdr1(function, &symbol, (void **)&library, RTLD_DL_LINKMAP) &&
      *library->l_name && !nudge_module_needs(library, "libnudge.so"))
    dl_iterate_phdr(find_segment, function);
}

#endif
