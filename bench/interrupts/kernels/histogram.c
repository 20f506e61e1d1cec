/* Byte histograms: of the three channels of an image, and of a text. */
#include "workload.h"

#include <string.h>

enum { PASSES = 70 };

static size_t size;
static unsigned char *image;
static const char *text;
static struct {
  int red[256], green[256], blue[256], letters[256];
} counts;

void workload_setup(void) {
  size = parameter(3 << 18);
  image = allocate(size, 1);
  for (size_t i = 0; i < size; i++)
    image[i] = (unsigned char)(i / 3000 + random_below(64));
  text = random_text(size);
}

void workload_run(void) {
  memset(&counts, 0, sizeof counts);
  for (int pass = 0; pass < PASSES; pass++) {
    for (size_t i = 0; i < size; i += 3) {
      counts.red[image[i]]++;
      counts.green[image[i + 1]]++;
      counts.blue[image[i + 2]]++;
    }
    for (size_t i = 0; i < size; i++)
      counts.letters[(unsigned char)text[i]]++;
  }
}

uint64_t workload_checksum(void) {
  return hash_bytes(&counts, sizeof counts);
}
