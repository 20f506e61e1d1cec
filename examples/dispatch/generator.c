// TIDY: -isystem /usr/include/dpdk -isystem /usr/include/x86_64-linux-gnu/dpdk -march=corei7
/*
 * Sends 64-byte UDP packets through a dispatcher, and checks each one that comes back.
 *
 * A packet says which queue it must come back on, and carries a number that counts the packets
 * between its two queues. So a wrong queue, a loss, a copy or a change of order shows at once.
 */
#include "arguments.h"
#include "port.h"
#include "routes.h"

#include <err.h>
#include <rte_cycles.h>
#include <rte_ethdev.h>
#include <rte_ip.h>
#include <rte_udp.h>

enum {
  FLOWS = 1 << 16,
  PATIENCE_SECONDS = 30,
  BUCKET_NS = 100,
  BUCKETS = 100000,
  NS_PER_SECOND = 1000000000,
};

struct __rte_packed __rte_aligned(2) packet {
  struct rte_ether_hdr ether;
  struct rte_ipv4_hdr ip;
  struct rte_udp_hdr udp;
  uint8_t from, to;
  uint32_t flow;
  uint64_t number;
  uint64_t sent_at;
};
_Static_assert(sizeof(struct packet) == 64, "the size that the figures are for");

struct flow {
  rte_be32_t address;
  rte_be16_t checksum;
  uint8_t queue;
};

/* Packets that have their numbers, and wait for room in their queue. */
struct burst {
  uint16_t next, count;
  struct rte_mbuf *packets[BURST];
};

static const struct packet model = {
    .ether.ether_type = RTE_BE16(RTE_ETHER_TYPE_IPV4),
    .ip = {.version_ihl = RTE_IPV4_VHL_DEF,
           .total_length = RTE_BE16(sizeof model - offsetof(struct packet, ip)),
           .time_to_live = 64,
           .next_proto_id = IPPROTO_UDP},
    .udp.dgram_len = RTE_BE16(sizeof model - offsetof(struct packet, udp)),
};

static unsigned queues;
static struct rte_mempool *pool;
static struct flow flows[FLOWS];
static struct burst bursts[MAX_QUEUES];
static uint64_t made, made_between[MAX_QUEUES][MAX_QUEUES];
static uint64_t received, received_between[MAX_QUEUES][MAX_QUEUES];
static uint64_t samples, round_trips[BUCKETS];
static double buckets_per_tick;

/* Addresses are in or beside a route, where the longest match matters. One in 16 is anywhere. */
static void make_flows(void) {
  static struct route routes[ROUTES];
  routes_make(routes, queues);
  unsigned short seed[3] = {4, 5, 6};
  for (unsigned i = 0; i < FLOWS; i++) {
    const struct route *route = &routes[nrand48(seed) % ROUTES];
    uint32_t loose_bits = i % 16 ? UINT32_MAX >> (route->length - 1) : UINT32_MAX;
    uint32_t address = route->prefix ^ ((uint32_t)jrand48(seed) & loose_bits);
    struct rte_ipv4_hdr ip = model.ip;
    ip.dst_addr = rte_cpu_to_be_32(address);
    flows[i] = (struct flow){ip.dst_addr, rte_ipv4_cksum(&ip), routes_find_queue(routes, address)};
  }
}

static void make_burst(unsigned queue, unsigned count, uint64_t now) {
  struct burst *burst = &bursts[queue];
  if (rte_pktmbuf_alloc_bulk(pool, burst->packets, count) != 0)
    errx(1, "the pool of packets is empty");
  burst->next = 0;
  burst->count = count;
  for (unsigned i = 0; i < count; i++) {
    struct rte_mbuf *buffer = burst->packets[i];
    buffer->pkt_len = buffer->data_len = sizeof model;
    struct packet *packet = rte_pktmbuf_mtod(buffer, struct packet *);
    uint32_t index = made++ % FLOWS;
    struct flow flow = flows[index];
    *packet = model;
    packet->ip.dst_addr = flow.address;
    packet->ip.hdr_checksum = flow.checksum;
    packet->from = queue;
    packet->to = flow.queue;
    packet->flow = index;
    packet->number = made_between[queue][flow.queue]++;
    packet->sent_at = now;
  }
}

/* Tries to send what waits for the queue, or else up to `due` new packets. */
static void send_on(unsigned queue, uint64_t due, uint64_t now) {
  struct burst *burst = &bursts[queue];
  if (burst->next == burst->count && due)
    make_burst(queue, due < BURST ? due : BURST, now);
  if (burst->next < burst->count)
    burst->next +=
        rte_eth_tx_burst(PORT, queue, burst->packets + burst->next, burst->count - burst->next);
}

static void check_packet(const struct rte_mbuf *buffer, unsigned queue) {
  const struct packet *packet = rte_pktmbuf_mtod(buffer, const struct packet *);
  if (buffer->pkt_len != sizeof *packet || packet->from >= queues || packet->flow >= FLOWS ||
      packet->ip.dst_addr != flows[packet->flow].address)
    errx(1, "a packet came back damaged");
  if (packet->to != queue)
    errx(1, "a packet for queue %u came back on queue %u", packet->to, queue);
  uint64_t expected = received_between[packet->from][queue]++;
  if (packet->number != expected)
    errx(1, "from queue %u to %u, packet %" PRIu64 " came in place of %" PRIu64, packet->from,
         queue, packet->number, expected);
}

static void receive_on(unsigned queue) {
  struct rte_mbuf *buffers[2 * BURST];
  uint16_t count = rte_eth_rx_burst(PORT, queue, buffers, RTE_DIM(buffers));
  if (!count)
    return;
  for (unsigned i = 0; i < count; i++)
    check_packet(buffers[i], queue);
  uint64_t ticks = rte_rdtsc() - rte_pktmbuf_mtod(buffers[0], const struct packet *)->sent_at;
  uint64_t bucket = (uint64_t)((double)ticks * buckets_per_tick);
  round_trips[bucket < BUCKETS ? bucket : BUCKETS - 1]++;
  samples++;
  received += count;
  rte_pktmbuf_free_bulk(buffers, count);
}

/* Returns the seconds until the last packet was back. */
static double exchange(double seconds, double rate) {
  double hertz = (double)rte_get_tsc_hz(), elapsed = 0;
  buckets_per_tick = NS_PER_SECOND / hertz / BUCKET_NS;
  uint64_t start = rte_rdtsc();
  for (unsigned queue = 0; elapsed < seconds || received < made;) {
    uint64_t now = rte_rdtsc();
    elapsed = (double)(now - start) / hertz;
    if (elapsed > seconds + PATIENCE_SECONDS)
      errx(1, "%" PRIu64 " of %" PRIu64 " packets were lost", made - received, made);
    uint64_t due = elapsed < seconds ? (uint64_t)(elapsed * rate) : made;
    /* One step more than a round, so that at a low rate each queue has its turn to send. */
    for (unsigned step = 0; step <= queues; step++) {
      send_on(queue, due - made, now);
      receive_on(queue);
      queue = queue + 1 < queues ? queue + 1 : 0;
    }
  }
  return elapsed;
}

static double median_round_trip_us(void) {
  unsigned bucket = 0;
  for (uint64_t below = round_trips[0]; 2 * below < samples; below += round_trips[bucket])
    bucket++;
  return bucket * BUCKET_NS / 1e3;
}

static void report(double seconds) {
  printf("{\"sent\": %" PRIu64 ", \"seconds\": %.6f, \"median_us\": %.1f, \"received\": [", made,
         seconds, median_round_trip_us());
  for (unsigned to = 0; to < queues; to++) {
    uint64_t count = 0;
    for (unsigned from = 0; from < queues; from++)
      count += received_between[from][to];
    printf("%s%" PRIu64, to ? ", " : "", count);
  }
  puts("]}");
  fflush(stdout);
}

int main(int argc, char **argv) {
  arguments_expect(argc, argv, 4,
                   "NAME QUEUES MILLISECONDS RATE\n"
                   "Sends up to RATE packets a second through the dispatcher at NAME, checks them\n"
                   "as they come back, and prints a line of JSON.");
  queues = arguments_number("QUEUES", argv[2], 1, MAX_QUEUES);
  unsigned milliseconds = arguments_number("MILLISECONDS", argv[3], 1, UINT32_MAX);
  unsigned rate = arguments_number("RATE", argv[4], 0, NS_PER_SECOND);
  pool = port_start_dpdk();
  make_flows();
  port_connect(argv[1], PORT_CLIENT, queues, pool);
  report(exchange(milliseconds / 1e3, rate));
}
