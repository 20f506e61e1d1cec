/* What the aarch64 assembly needs to know about the processor. */
#include "arch.h"

#include <sys/auxv.h>

uint32_t nudge_has_sve;

void nudge_arch_init(void) {
  nudge_has_sve = (getauxval(AT_HWCAP) & HWCAP_SVE) != 0;
}
