/* Messages of 1 KiB through a TCP connection over loopback: the network stack. */
// TIDY: -D_GNU_SOURCE -Ibench/interrupts/runner
#include "workload.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <unistd.h>

enum { ROUNDS = 6000, BYTES = 1024 };

static int client, server;
static char *message;

void workload_setup(void) {
  struct sockaddr_in address = {AF_INET, htons(7001), {htonl(INADDR_LOOPBACK)}, {0}};
  int listener = socket(AF_INET, SOCK_STREAM, 0);
  client = socket(AF_INET, SOCK_STREAM, 0);
  require(listener >= 0 && client >= 0, "socket");
  setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
  setsockopt(client, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
  require(bind(listener, (struct sockaddr *)&address, sizeof address) == 0, "bind");
  require(listen(listener, 1) == 0, "listen");
  require(connect(client, (struct sockaddr *)&address, sizeof address) == 0, "connect");
  server = accept(listener, NULL, NULL);
  message = random_text(BYTES);
}

static void pass(int from, int to) {
  require(write(from, message, BYTES) == BYTES, "write");
  require(recv(to, message, BYTES, MSG_WAITALL) == BYTES, "recv");
}

void workload_run(void) {
  for (int i = 0; i < ROUNDS / 2; i++) {
    pass(client, server);
    pass(server, client);
  }
}

uint64_t workload_checksum(void) {
  return hash_bytes(message, BYTES);
}
