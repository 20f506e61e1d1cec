/* Compresses text at two levels, and expands it again. */
#include "codec.h"
#include "workload.h"

#include <string.h>

static struct {
  char *text, *packed, *expanded;
  size_t packed_size, expanded_size;
} trips[2];

void workload_setup(void) {
  for (int i = 0; i < 2; i++) {
    trips[i].text = random_text(codec_settings[i].bytes);
    trips[i].packed = allocate(codec_settings[i].bytes, 1);
    trips[i].expanded = allocate(codec_settings[i].bytes, 1);
  }
}

void workload_run(void) {
  for (int i = 0; i < 2; i++) {
    size_t bytes = codec_settings[i].bytes;
    trips[i].packed_size =
        codec_compress(trips[i].packed, bytes, trips[i].text, bytes, codec_settings[i].level);
    trips[i].expanded_size =
        codec_expand(trips[i].expanded, bytes, trips[i].packed, trips[i].packed_size);
  }
}

uint64_t workload_checksum(void) {
  uint64_t sum = 0;
  for (int i = 0; i < 2; i++) {
    size_t bytes = codec_settings[i].bytes;
    require(trips[i].expanded_size == bytes && memcmp(trips[i].expanded, trips[i].text, bytes) == 0,
            "the round trip");
    sum += hash_bytes(trips[i].packed, trips[i].packed_size);
  }
  return sum;
}
