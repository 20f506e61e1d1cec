// An offloaded function, and a process that it starts, have the caller's signal mask.
// RUN: nudge-cc -O2 %s -o %t && %t %t.file

#include "Inputs/io.h"
#include <signal.h>
#include <spawn.h>

static void start_child(void *arg) {
  (void)arg;
  /* Only SIGUSR1, which is 10. */
  char *words[] = {"grep", "-q", "SigBlk:.0*200$", "/proc/self/status", NULL};
  pid_t child;
  EXPECT(posix_spawnp(&child, words[0], NULL, NULL, words, environ) == 0);
  reap(child);
}

static void test(void *path) {
  /* This raises SIGXFSZ on the helper, which must not still be pending when the mask changes. */
  int file = open(path, O_WRONLY | O_CREAT, 0600);
  EXPECT(file >= 0 && setrlimit(RLIMIT_FSIZE, &(struct rlimit){4096, 4096}) == 0);
  EXPECT(lseek(file, 4096, SEEK_SET) == 4096 && nudge_write(file, "x", 1, NEVER) == -EFBIG);
  EXPECT(nudge_offload(start_child, NULL) == 0);
}

int main(int argc, char **argv) {
  sigset_t mask;
  sigemptyset(&mask);
  sigaddset(&mask, SIGUSR1);
  EXPECT(sigprocmask(SIG_SETMASK, &mask, NULL) == 0 && signal(SIGXFSZ, SIG_DFL) != SIG_ERR);
  EXPECT(argc == 2 && nudge_run(&(nudge_config){.workers = 1}, test, argv[1]) == 0);
}
