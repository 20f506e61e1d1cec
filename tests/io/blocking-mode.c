// Deadlines hold on a FIFO and a terminal that are in blocking mode, and the mode is left alone.
// RUN: nudge-cc -O2 %s -o %t && %backends %t %t.fifo

#define _GNU_SOURCE
#include "../interrupt/Inputs/expect.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { PATIENCE_NS = 20000000, READERS = 3 };

static int fifo;
static _Atomic int bytes_read;

static void read_one(void *arg) {
  (void)arg;
  char byte;
  ssize_t result = nudge_read(fifo, &byte, 1, nudge_deadline(PATIENCE_NS));
  EXPECT(result == 1 || result == -ETIMEDOUT);
  bytes_read += result == 1;
}

static void share_fifo(const char *path) {
  unlink(path);
  EXPECT(mkfifo(path, 0600) == 0);
  fifo = open(path, O_RDWR);
  EXPECT(fifo >= 0 && write(fifo, "x", 1) == 1);
  nudge_task *readers[READERS];
  for (int i = 0; i < READERS; i++)
    readers[i] = nudge_spawn(read_one, NULL);
  for (int i = 0; i < READERS; i++)
    EXPECT(readers[i] && nudge_join(readers[i]) == 0);
  EXPECT(bytes_read == 1 && !(fcntl(fifo, F_GETFL) & O_NONBLOCK));
}

static void fill_terminal(void) {
  static char lines[1 << 20];
  memset(lines, '\n', sizeof lines);
  int master = posix_openpt(O_RDWR | O_NOCTTY);
  EXPECT(master >= 0 && unlockpt(master) == 0);
  int terminal = open(ptsname(master), O_RDWR | O_NOCTTY);
  ssize_t written = nudge_write(terminal, lines, sizeof lines, nudge_deadline(PATIENCE_NS));
  EXPECT(written > 0 && written < (ssize_t)sizeof lines);
  EXPECT(!(fcntl(terminal, F_GETFL) & O_NONBLOCK));
}

static void first(void *path) {
  share_fifo(path);
  fill_terminal();
}

int main(int argc, char **argv) {
  EXPECT(argc == 2 && nudge_run(&(nudge_config){.workers = 1}, first, argv[1]) == 0);
  return 0;
}
