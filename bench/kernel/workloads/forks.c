/* Children that write to their parent's pages and exit: memory management and page faults. */
// TIDY: -D_GNU_SOURCE -Ibench/interrupts/runner
#include "workload.h"

#include <sys/wait.h>
#include <unistd.h>

enum { ROUNDS = 200, PAGES = 64, PAGE_BYTES = 4096 };

static volatile char *memory;
static uint64_t sum;

static void touch(void) {
  for (size_t page = 0; page < PAGES; page++)
    memory[page * PAGE_BYTES] = 1;
}

void workload_setup(void) {
  memory = allocate(PAGES, PAGE_BYTES);
  touch();
}

void workload_run(void) {
  for (int i = 0; i < ROUNDS; i++) {
    pid_t child = fork();
    if (child == 0) {
      touch();
      _exit(i);
    }
    int status = 0;
    require(child > 0 && waitpid(child, &status, 0) == child, "fork");
    sum += status;
  }
}

uint64_t workload_checksum(void) {
  return sum;
}
