/* What the host and its requesters agree on. */
#ifndef NUDGE_EXAMPLES_FLOOD_H
#define NUDGE_EXAMPLES_FLOOD_H

#include <nudge/request.h>
#include <signal.h>

enum {
  SLOTS = 256,
  BLOCK_BYTES = 256,
  FILE_BLOCKS = 251, /* Every byte of block n of the host's file is n. */
  FAULTING_THREADS = 16,
  PAGES_A_THREAD = 64,
  PAGE_MARK = 0x5a, /* Every byte of a page that the host has filled. */
  FLOOD_SIGNAL = SIGUSR1,
};

/* Floods the ring for ever, with every kind of request. */
void flood_ring(int ring);

/* Starts threads that fault for ever on the pages, and sends their userfaultfd on the socket. */
void flood_faults(char *pages, size_t page_bytes, int socket);

/* The other end of that. */
int receive_descriptor(int socket);

#endif
