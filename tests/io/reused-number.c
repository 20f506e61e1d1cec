// What reads have learnt of a socket cannot hang a read of the next descriptor with its number.
// RUN: nudge-cc -O2 %s -o %t && %backends %t %t.fifo

#include "Inputs/io.h"
#include <sys/stat.h>

enum { EXCHANGES = 5 };

static void send_slowly(void *fd) {
  for (int i = 0; i < EXCHANGES; i++) {
    nudge_sleep(2 * MS);
    put(*(int *)fd);
  }
}

static void test(void *path) {
  char bytes[16];
  struct pair pair = socket_pair(0);
  nudge_task *sender = spawn(send_slowly, &pair.far);
  for (ssize_t got = 0; got < EXCHANGES;)
    got += nudge_read(pair.near, bytes, sizeof bytes, NEVER);
  join(sender);
  close_pair(pair);

  unlink(path);
  EXPECT(mkfifo(path, 0600) == 0 && open(path, O_RDONLY | O_NONBLOCK) == pair.near);
  EXPECT(nudge_read(pair.near, bytes, sizeof bytes, NEVER) == 0);
}

int main(int argc, char **argv) {
  EXPECT(argc == 2 && nudge_run(&(nudge_config){.workers = 1}, test, argv[1]) == 0);
}
