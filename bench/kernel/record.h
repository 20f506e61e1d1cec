/* The times of a program's latest polls, in a ring that record.S fills. */
#ifndef BENCH_KERNEL_RECORD_H
#define BENCH_KERNEL_RECORD_H

#define RECORD_BITS 17
#define RECORD_TIMES (1 << RECORD_BITS)

#ifndef __ASSEMBLER__
#include <stdint.h>

struct record {
  uint64_t count;
  uint32_t times[RECORD_TIMES];
};
#endif

#endif
