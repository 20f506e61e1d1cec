/* What the x86-64 assembly needs to know about the processor. */
#include "arch.h"

#include <cpuid.h>

/* Bytes that xsave writes, and the state that it covers. Zero where there is only fxsave. */
uint64_t nudge_xsave_bytes;
uint64_t nudge_xsave_mask;

void nudge_arch_init(void) {
  unsigned a;
  unsigned b;
  unsigned c;
  unsigned d;
  __cpuid(1, a, b, c, d);
  if (!(c & bit_OSXSAVE))
    return;
  __cpuid_count(0xd, 0, a, b, c, d);
  nudge_xsave_bytes = b;
  __asm__("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
  nudge_xsave_mask = (uint64_t)d << 32 | a;
}
