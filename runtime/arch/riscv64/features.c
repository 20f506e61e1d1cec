/* What the riscv64 assembly needs to know about the processor. */
#include "arch.h"

#include <sys/auxv.h>

uint32_t nudge_has_vectors;

void nudge_arch_init(void) {
  nudge_has_vectors = (getauxval(AT_HWCAP) >> ('v' - 'a')) & 1;
}
