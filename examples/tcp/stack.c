// TIDY: -Iexamples/tcp -isystem /usr/include/lwip
#include "stack.h"

#include "http.h"
#include "link.h"

#include <arpa/inet.h>
#include <err.h>
#include <lwip/init.h>
#include <lwip/tcpip.h>
#include <lwip/timeouts.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int stack_open(int argc, char **argv) {
  if (argc != 3) {
    int is_help = argc == 2 && strcmp(argv[1], "--help") == 0;
    fprintf(is_help ? stdout : stderr,
            "usage: %s INTERFACE ADDRESS\n"
            "Mines, and serves HTTP at an IPv4 address of its own, until interrupted.\n",
            argv[0]);
    exit(is_help ? 0 : 2);
  }
  ip4_addr_t address;
  if (inet_pton(AF_INET, argv[2], &address) != 1)
    errx(2, "'%s' is not an IPv4 address", argv[2]);
#if NO_SYS
  lwip_init();
#else
  tcpip_init(NULL, NULL);
  LOCK_TCPIP_CORE();
#endif
  int frames = link_open(argv[1], &address);
  http_listen();
#if !NO_SYS
  UNLOCK_TCPIP_CORE();
#endif
  return frames;
}

void stack_serve(void) {
  link_receive();
  if (NO_SYS)
    link_flush();
}

int stack_run_timers(void) {
  if (!NO_SYS)
    return -1; /* lwIP's thread runs them. */
  sys_check_timeouts();
  link_flush();
  return (int)sys_timeouts_sleeptime();
}
