/* A small in-memory database behind a UDP socket. */
#ifndef DEMO_SERVER_H
#define DEMO_SERVER_H

#include <stdint.h>

enum kind { LOOKUP, SCAN, KINDS };

/* A request. Its reply is the same, with the answer filled in. */
struct query {
  uint32_t id;
  uint32_t kind;
  uint64_t key;
  uint64_t answer;
};

void fill_table(void);
uint64_t evaluate(const struct query *query);

/* A task that serves the socket in *(int *)socket until nudge_close() is called on it. */
void serve(void *socket);

#endif
