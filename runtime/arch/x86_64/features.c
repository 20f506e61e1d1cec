/* What the x86-64 assembly needs to know about the processor. */
#include "arch.h"

#include <asm/hwcap2.h>
#include <cpuid.h>
#include <stdbool.h>
#include <sys/auxv.h>

/* Bytes that xsave writes, and the state that it covers. Zero where there is only fxsave. */
uint64_t nudge_xsave_bytes;
uint64_t nudge_xsave_mask;

/* Linux allows it since 5.9. */
bool nudge_has_wrfsbase;

void nudge_arch_init(void) {
  unsigned a;
  unsigned b;
  unsigned c;
  unsigned d;
  nudge_has_wrfsbase = getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE;
  __cpuid(1, a, b, c, d);
  if (!(c & bit_OSXSAVE))
    return;
  __cpuid_count(0xd, 0, a, b, c, d);
  nudge_xsave_bytes = b;
  __asm__("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
  nudge_xsave_mask = (uint64_t)d << 32 | a;
}
