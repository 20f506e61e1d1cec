/* CRC-32, with a call for each byte to a tiny function in another file. */
#include "crc.h"
#include "workload.h"

enum { SIZE = 1 << 18, PASSES = 56 };

static const char *text;
static uint32_t result;

void workload_setup(void) {
  crc_init();
  text = random_text(SIZE);
}

void workload_run(void) {
  uint32_t crc = UINT32_MAX;
  for (int pass = 0; pass < PASSES; pass++)
    for (size_t i = 0; i < SIZE; i++)
      crc = crc_update(crc, text[i]);
  result = ~crc;
}

uint64_t workload_checksum(void) {
  return result;
}
