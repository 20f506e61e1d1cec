// TIDY: -isystem /usr/include/dpdk -isystem /usr/include/x86_64-linux-gnu/dpdk -march=corei7
#include "dispatcher.h"

#include "arguments.h"
#include "port.h"
#include "routes.h"

#include <err.h>
#include <rte_ethdev.h>
#include <rte_ip.h>
#include <rte_lpm.h>

struct outbox {
  uint16_t count;
  struct rte_mbuf *packets[MAX_QUEUES * BURST];
};

static unsigned queues;
static struct rte_lpm *table;
static struct outbox outboxes[MAX_QUEUES];
static unsigned unsent;

static void make_table(void) {
  static struct route routes[ROUTES];
  routes_make(routes, queues);
  struct rte_lpm_config config = {.max_rules = ROUTES, .number_tbl8s = ROUTES / 4};
  table = rte_lpm_create("routes", SOCKET_ID_ANY, &config);
  if (!table)
    errx(1, "cannot make the routing table: %s", rte_strerror(rte_errno));
  for (const struct route *route = routes; route < routes + ROUTES; route++)
    if (rte_lpm_add(table, route->prefix, route->length, route->queue) != 0)
      errx(1, "the routing table is full");
}

void dispatcher_open(int argc, char **argv) {
  arguments_expect(argc, argv, 2,
                   "NAME QUEUES\n"
                   "Routes the packets of the generator that connects to NAME, until interrupted.");
  queues = arguments_number("QUEUES", argv[2], 1, MAX_QUEUES);
  struct rte_mempool *pool = port_start_dpdk();
  make_table();
  port_connect(argv[1], PORT_SERVER, queues, pool);
}

static uint32_t route(const struct rte_mbuf *packet) {
  const struct rte_ether_hdr *ether = rte_pktmbuf_mtod(packet, const struct rte_ether_hdr *);
  const struct rte_ipv4_hdr *ip = (const struct rte_ipv4_hdr *)(ether + 1);
  uint32_t queue;
  if (packet->data_len < sizeof *ether + sizeof *ip ||
      ether->ether_type != RTE_BE16(RTE_ETHER_TYPE_IPV4) ||
      rte_lpm_lookup(table, rte_be_to_cpu_32(ip->dst_addr), &queue) != 0)
    return UNROUTED_QUEUE;
  return queue;
}

/* All lookups come first, so that their cache misses overlap. */
static void sort_burst(struct rte_mbuf **packets, unsigned count) {
  uint32_t targets[BURST];
  for (unsigned i = 0; i < count; i++)
    targets[i] = route(packets[i]);
  for (unsigned i = 0; i < count; i++) {
    struct outbox *outbox = &outboxes[targets[i]];
    outbox->packets[outbox->count++] = packets[i];
  }
  unsent += count;
}

static void send_outboxes(void) {
  for (unsigned queue = 0; queue < queues; queue++) {
    struct outbox *outbox = &outboxes[queue];
    if (!outbox->count)
      continue;
    uint16_t sent = rte_eth_tx_burst(PORT, queue, outbox->packets, outbox->count);
    unsent -= sent;
    outbox->count -= sent;
    for (unsigned i = 0; i < outbox->count; i++)
      outbox->packets[i] = outbox->packets[sent + i];
  }
}

bool dispatcher_poll(void) {
  bool is_behind = false;
  if (!unsent) {
    for (unsigned queue = 0; queue < queues; queue++) {
      struct rte_mbuf *packets[BURST];
      uint16_t count = rte_eth_rx_burst(PORT, queue, packets, BURST);
      sort_burst(packets, count);
      is_behind |= count == BURST;
    }
  }
  if (unsent)
    send_outboxes();
  return is_behind;
}
