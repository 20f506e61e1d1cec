#include "posix/allocator.h"

#include "interrupt/module.h"

#include <dlfcn.h>
#include <stdlib.h>

struct nudge_code nudge_allocator_code;
bool nudge_allocator_is_hidden;

#ifdef NUDGE_STATIC

/* A program that has its own malloc cannot link libc's too. */
__attribute__((weak)) void *__libc_malloc(size_t size);

__attribute__((constructor(101))) static void find_allocator(void) {
  void *(*volatile own)(size_t) = malloc;
  nudge_allocator_is_hidden = own != __libc_malloc;
}

#else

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
  else
    nudge_allocator_is_hidden = true;
}

#endif
