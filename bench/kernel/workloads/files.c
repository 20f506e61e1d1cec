/* Small files in memory, made, read and removed: path lookup and the page cache. */
// TIDY: -D_GNU_SOURCE -Ibench/interrupts/runner
#include "workload.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum { ROUNDS = 2500, BYTES = 8192 };

static char *contents;

void workload_setup(void) {
  contents = random_text(BYTES);
}

void workload_run(void) {
  for (int i = 0; i < ROUNDS; i++) {
    char path[32];
    snprintf(path, sizeof path, "/bin/file%d", i);
    int file = open(path, O_RDWR | O_CREAT, 0600);
    require(file >= 0 && write(file, contents, BYTES) == BYTES, "write");
    require(pread(file, contents, BYTES, 0) == BYTES, "read");
    require(close(file) == 0 && unlink(path) == 0, "unlink");
  }
}

uint64_t workload_checksum(void) {
  return hash_bytes(contents, BYTES);
}
