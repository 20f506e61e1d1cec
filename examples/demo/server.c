/* The server: a task for each request. Nothing here yields, or knows which requests are long. */
#include "server.h"

#include <netinet/in.h>
#include <nudge/nudge.h>
#include <stdlib.h>

enum { ROWS = 1 << 17 };

static uint64_t table[ROWS];

static uint64_t scramble(uint64_t x) {
  x = (x ^ (x >> 31)) * UINT64_C(0x9e3779b97f4a7c15);
  return x ^ (x >> 29);
}

void fill_table(void) {
  for (size_t row = 0; row < ROWS; row++)
    table[row] = scramble(row);
}

uint64_t evaluate(const struct query *query) {
  if (query->kind == LOOKUP)
    return table[scramble(query->key) % ROWS];
  uint64_t digest = query->key;
  for (size_t row = 0; row < ROWS; row++)
    digest = scramble(digest + table[row]);
  return digest;
}

struct call {
  int socket;
  struct query query;
  struct sockaddr_in client;
};

static void answer(void *argument) {
  struct call *call = argument;
  call->query.answer = evaluate(&call->query);
  nudge_sendto(call->socket, &call->query, sizeof call->query, 0, (struct sockaddr *)&call->client,
               sizeof call->client, NUDGE_FOREVER);
  free(call);
}

void serve(void *socket) {
  struct call call = {.socket = *(int *)socket};
  socklen_t size = sizeof call.client;
  while (nudge_recvfrom(call.socket, &call.query, sizeof call.query, 0,
                        (struct sockaddr *)&call.client, &size, NUDGE_FOREVER) >= 0) {
    /* Without memory for it, a request is dropped, as the network might have dropped it. */
    struct call *own = malloc(sizeof call);
    if (!own)
      continue;
    *own = call;
    nudge_task *task = nudge_spawn(answer, own);
    if (task)
      nudge_detach(task);
    else
      free(own);
  }
}
