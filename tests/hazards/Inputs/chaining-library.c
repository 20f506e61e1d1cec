#include <signal.h>
#include <stddef.h>

static struct sigaction replaced;

static void chain(int number) {
  replaced.sa_handler(number);
}

void library_install(void) {
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = chain}, &replaced);
}

void library_remove(void) {
  sigaction(SIGUSR1, &replaced, NULL);
}
