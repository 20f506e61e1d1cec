/* Runs the interrupts suite's runner as a task, under MECHANISM. Link with --wrap=main. */
// TIDY: -DMECHANISM=NUDGE_PROBES
#define _GNU_SOURCE
#include "pin.h"

#include <nudge/task.h>

int __real_main(int argc, char **argv);

static void first(void *arg) {
  char **argv = (char **)arg;
  int argc = 0;
  while (argv[argc])
    argc++;
  pin_worker();
  exit(__real_main(argc, argv));
}

/* The quantum is so long that only the runner's handler interrupts. */
int __wrap_main(int argc, char **argv) {
  (void)argc;
  nudge_config config = {.workers = 1,
                         .quantum_ns = UINT64_C(3600000000000),
                         .stack_bytes = 8 << 20,
                         .no_takeover = true,
                         .mechanism = MECHANISM};
  return -nudge_run(&config, first, (void *)argv);
}
