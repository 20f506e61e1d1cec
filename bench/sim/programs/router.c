/*
 * Figure 8: router MODE NICS PACKETS DRIVER_CYCLES GAP... Forwards packets by the longest prefix of
 * 16,000 routes. For each GAP, the NICs together get a packet every GAP cycles, at Poisson times.
 * DRIVER_CYCLES of further work for each packet stand for a slower driver.
 *
 * MODE is polling, xui or probes. The last two serve the queues from a handler, which polls again
 * before it returns.
 */
#include "common.h"
#include "idle.h"

enum { ROUTES = 16000, MOST_PACKETS = 4096, MOST_NICS = 8, MOST_LOADS = 8, BURST = 32 };
enum { PROBE_PERIOD_NS = 1000, LONGER = 0x8000 };

/* As in DPDK: a table for the first 24 bits, and tables of the last 8 for longer prefixes. */
static uint16_t first[1 << 24];
static uint16_t last[ROUTES][256];
static uint32_t prefixes[ROUTES];

static struct xui_queue all_queues[MOST_LOADS][MOST_NICS];
static struct xui_queue *volatile queues = all_queues[0];
static struct {
  uint64_t words[8];
} sent[XUI_QUEUE_SLOTS];
static uint64_t nics, packets, driver_cycles;
static uint32_t latencies[MOST_PACKETS];
static uint64_t forwarded;
static volatile uint64_t finished; /* Forwarded or dropped. */

static void add_routes(void) {
  uint64_t state = 1;
  for (int i = 0; i < ROUTES; i++) {
    uint32_t prefix = prefixes[i] = (uint32_t)next_random(&state);
    first[prefix >> 8] = (uint16_t)(i % 16 ? i % 256 : LONGER | i);
    if (i % 16 == 0)
      last[i][prefix & 255] = (uint16_t)(i / 16 % 256);
  }
}

static void forward(const struct xui_slot *packet) {
  uint64_t header = packet->data;
  uint32_t destination = prefixes[header % ROUTES];
  uint16_t hop = first[destination >> 8];
  if (hop & LONGER)
    hop = last[hop & ~LONGER][destination & 255];
  /* New addresses, a shorter time to live and its checksum. */
  uint64_t *out = sent[forwarded % XUI_QUEUE_SLOTS].words;
  out[0] = 0x020000000000 | hop;
  out[1] = header - 0x100 + 0x10000;
  out[2] = destination;
  if (driver_cycles)
    count_down(driver_cycles);
}

/* Returns how many packets it found. */
static uint64_t poll_queues(void) {
  uint64_t found = 0;
  uint64_t dropped = 0;
  for (struct xui_queue *queue = queues; queue < queues + nics; queue++) {
    uint64_t from = queue->program;
    uint64_t count = queue->device - from;
    dropped += queue->dropped;
    if (count == 0)
      continue;
    count = count < BURST ? count : BURST;
    for (uint64_t i = 0; i < count; i++)
      forward(&queue->slots[(from + i) % XUI_QUEUE_SLOTS]);
    uint64_t now = xui_now(); /* The burst leaves together. */
    for (uint64_t i = 0; i < count; i++)
      latencies[forwarded++] = (uint32_t)(now - queue->slots[(from + i) % XUI_QUEUE_SLOTS].cycle);
    queue->program = from + count;
    found += count;
  }
  finished = forwarded + dropped;
  return found;
}

static void serve(void *unused) {
  (void)unused;
  while (poll_queues())
    ;
}

XUI_HANDLER static void on_packet(struct xui_frame *frame, uint64_t vector) {
  (void)frame;
  (void)vector;
  serve(NULL);
}

/* To the nearest 8 cycles, since sorting would take longer to simulate than the run. */
static uint64_t p95(uint64_t count) {
  enum { GRAIN = 8 };
  uint64_t low = 0;
  for (uint64_t step = 1 << 19; step >= GRAIN; step /= 2) {
    uint32_t below = 0;
    for (uint64_t i = 0; i < count; i++)
      below += latencies[i] < (uint32_t)(low + step);
    low += below < count * 95 / 100 ? step : 0;
  }
  return low + GRAIN / 2;
}

static void run(const char *mode, const char *gap, double chunk_cycles) {
  /* No packet is served before the clock starts. */
  xui_clui();
  nudge_disable(0);
  for (uint64_t i = 0; i < nics; i++) {
    long nic = must(xui_open_nic(&queues[i], number(gap) * nics, packets / nics));
    if (is(mode, "xui"))
      must(xui_forward(nic, 0));
  }
  uint64_t start = xui_now();
  nudge_enable(0);
  xui_stui();
  /* Towards the end some NICs have no more packets, so the load is lower. */
  uint64_t steady = packets * 3 / 4;
  double free_share = is(mode, "polling") ? 0 : work_until(&finished, steady, start, chunk_cycles);
  while (finished < packets)
    if (is(mode, "polling"))
      poll_queues();
  uint64_t cycles = xui_now() - start;
  printf("{\"gap\": %s, \"free\": %.4f, \"p95\": %lu, \"cycles_per_packet\": %.1f}\n", gap,
         free_share, p95(steady), (double)cycles / (double)forwarded);
}

int main(int argc, char **argv) {
  const char *mode = argv[1];
  nics = number(argv[2]);
  packets = number(argv[3]);
  driver_cycles = number(argv[4]);
  add_routes();
  double chunk_cycles = time_other_work();
  if (is(mode, "xui"))
    must(xui_register_handler(on_packet));
  else if (is(mode, "probes"))
    must(nudge_every(PROBE_PERIOD_NS, serve, NULL));
  for (int i = 5; i < argc && i < 5 + MOST_LOADS; i++) {
    queues = all_queues[i - 5];
    forwarded = 0;
    finished = 0;
    run(mode, argv[i], chunk_cycles);
  }
}
