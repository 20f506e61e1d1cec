// TIDY: -isystem /usr/include/dpdk -isystem /usr/include/x86_64-linux-gnu/dpdk -march=corei7
#define _GNU_SOURCE
#include "port.h"

#include <err.h>
#include <rte_alarm.h>
#include <rte_bus_vdev.h>
#include <rte_ethdev.h>
#include <sched.h>
#include <semaphore.h>
#include <unistd.h>

enum {
  LOG2_SLOTS = 10,
  BUFFER_BYTES = 128,
  PACKETS = 3 * MAX_QUEUES << LOG2_SLOTS, /* The client fills the rings both ways from its pool. */
  CACHED_PACKETS = 512,
  MAX_NAME = 64,
};

static void check(int result, const char *action) {
  if (result < 0)
    errx(1, "cannot %s: %s", action, rte_strerror(-result));
}

struct rte_mempool *port_start_dpdk(void) {
  char cores[32];
  snprintf(cores, sizeof cores, "--lcores=0@%d", sched_getcpu());
  char *words[] = {"dispatch",
                   "--no-huge",
                   "-m128",
                   "--no-pci",
                   "--no-shconf",
                   "--no-telemetry",
                   "--log-level=error",
                   "--single-file-segments",
                   cores};
  if (rte_eal_init(RTE_DIM(words), words) < 0)
    check(-rte_errno, "start DPDK");
  struct rte_mempool *pool = rte_pktmbuf_pool_create(
      "packets", PACKETS, CACHED_PACKETS, 0, RTE_PKTMBUF_HEADROOM + BUFFER_BYTES, SOCKET_ID_ANY);
  if (!pool)
    check(-rte_errno, "make the pool of packets");
  return pool;
}

static void start_device(const char *name, enum port_role role, unsigned queues,
                         struct rte_mempool *pool) {
  /* The name goes into a list of options, which has no quoting. */
  if (!*name || strlen(name) > MAX_NAME || strpbrk(name, ",=[]/"))
    errx(2, "NAME has 1 to %d bytes and none of , = [ ] /, unlike '%s'", MAX_NAME, name);
  /* memif does not check that the ends have equal queues, so their number is in the address. */
  char options[MAX_NAME + 128];
  snprintf(options, sizeof options, "role=%s,rsize=%d,bsize=%d,socket=%s.%u",
           role == PORT_SERVER ? "server" : "client,zero-copy=yes", LOG2_SLOTS, BUFFER_BYTES, name,
           queues);
  if (rte_vdev_init("net_memif", options) != 0)
    errx(1, "cannot make the link '%s'; is the name in use?", name);
  check(rte_eth_dev_configure(PORT, queues, queues, &(struct rte_eth_conf){0}), "set up the port");
  for (unsigned queue = 0; queue < queues; queue++) {
    check(rte_eth_rx_queue_setup(PORT, queue, 0, SOCKET_ID_ANY, NULL, pool), "make a queue");
    check(rte_eth_tx_queue_setup(PORT, queue, 0, SOCKET_ID_ANY, NULL), "make a queue");
  }
  if (rte_eth_dev_start(PORT) != 0)
    errx(1, "cannot start the link '%s': %s", name,
         role == PORT_SERVER ? "the name is in use"
                             : "no dispatcher listens there with equal QUEUES");
}

static bool is_up(void) {
  struct rte_eth_link link;
  check(rte_eth_link_get_nowait(PORT, &link), "read the link's state");
  return link.link_status == RTE_ETH_LINK_UP;
}

/*
 * When the other end goes, DPDK's control thread unmaps the rings without waiting for those who
 * poll them. So once the link is up, that thread stays in this callback for good.
 */
static void hold_link(void *held) {
  if (!is_up()) {
    check(rte_eal_alarm_set(200, hold_link, held), "wait for the link");
    return;
  }
  sem_post(held);
  for (;;)
    pause();
}

void port_connect(const char *name, enum port_role role, unsigned queues,
                  struct rte_mempool *pool) {
  enum { CLIENT_PATIENCE_SECONDS = 30 };
  static sem_t held;
  sem_init(&held, 0, 0);
  start_device(name, role, queues, pool);
  check(rte_eal_alarm_set(1, hold_link, &held), "wait for the link");
  if (role == PORT_SERVER) {
    puts("listening");
    fflush(stdout);
    while (sem_wait(&held) != 0)
      ;
  } else {
    struct timespec limit = {.tv_sec = time(NULL) + CLIENT_PATIENCE_SECONDS};
    while (sem_timedwait(&held, &limit) != 0)
      if (errno != EINTR)
        errx(1, "'%s' does not answer; a dispatcher takes only one generator", name);
  }
}
