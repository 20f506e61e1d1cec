// TIDY: -Iexamples/tcp -isystem /usr/include/lwip
#define _GNU_SOURCE
#include "link.h"

#include <arpa/inet.h>
#include <err.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <lwip/etharp.h>
#include <lwip/tcpip.h>
#include <net/if.h>
#include <netif/ethernet.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>

enum {
  FRAME_BYTES = 2048,
  BLOCK_BYTES = 65536,
  FRAMES = 2048,
  RING_BYTES = FRAMES * FRAME_BYTES,
  BATCH = 64,
};

static struct netif device;
static int packets;
static char *ring;
static size_t next_frame;

static struct {
  unsigned count;
  struct mmsghdr messages[BATCH];
  struct iovec spans[BATCH];
  char frames[BATCH][FRAME_BYTES];
} unsent;

/* A frame that the device refuses is lost as it would be on a wire, and TCP sends it again. */
void link_flush(void) {
  for (unsigned done = 0; done < unsent.count;) {
    int sent = sendmmsg(packets, unsent.messages + done, unsent.count - done, MSG_DONTWAIT);
    done += sent > 0 ? sent : 1;
  }
  unsent.count = 0;
}

static err_t put_frame(struct netif *netif, struct pbuf *data) {
  (void)netif;
  unsigned i = unsent.count++;
  u16_t size = pbuf_copy_partial(data, unsent.frames[i], FRAME_BYTES, 0);
  unsent.spans[i] = (struct iovec){unsent.frames[i], size};
  unsent.messages[i].msg_hdr = (struct msghdr){.msg_iov = &unsent.spans[i], .msg_iovlen = 1};
  /* lwIP's own thread does not say when a batch has ended. */
  if (unsent.count == BATCH || !NO_SYS)
    link_flush();
  return ERR_OK;
}

/* A sender on this machine leaves the checksum to a device, and a veth pair never fills it in. */
static err_t input_without_checksum(struct pbuf *data, struct netif *netif) {
  NETIF_SET_CHECKSUM_CTRL(netif, NETIF_CHECKSUM_ENABLE_ALL & ~NETIF_CHECKSUM_CHECK_TCP);
  err_t result = ethernet_input(data, netif);
  NETIF_SET_CHECKSUM_CTRL(netif, NETIF_CHECKSUM_ENABLE_ALL);
  return result;
}

static void take_frame(const struct tpacket2_hdr *frame, uint32_t status) {
  struct pbuf *data = pbuf_alloc(PBUF_RAW, frame->tp_snaplen, PBUF_RAM);
  if (!data)
    return;
  pbuf_take(data, (const char *)frame + frame->tp_mac, frame->tp_snaplen);
  netif_input_fn input = status & TP_STATUS_CSUMNOTREADY ? input_without_checksum : ethernet_input;
#if NO_SYS
  input(data, &device);
#else
  if (tcpip_inpkt(data, &device, input) != ERR_OK)
    pbuf_free(data);
#endif
}

/* A frame's status says whether we or the kernel own its bytes, and so orders access to them. */
void link_receive(void) {
  for (int i = 0; i < BATCH; i++) {
    struct tpacket2_hdr *frame = (struct tpacket2_hdr *)(ring + next_frame * FRAME_BYTES);
    uint32_t status = __atomic_load_n(&frame->tp_status, __ATOMIC_ACQUIRE);
    if (!(status & TP_STATUS_USER))
      return;
    if (frame->tp_snaplen == frame->tp_len)
      take_frame(frame, status);
    __atomic_store_n(&frame->tp_status, TP_STATUS_KERNEL, __ATOMIC_RELEASE);
    next_frame = (next_frame + 1) % FRAMES;
  }
}

/* The stack has a hardware address of its own, so the kernel ignores its frames. */
static err_t describe_device(struct netif *netif) {
  netif->hwaddr_len = ETH_ALEN;
  netif->hwaddr[0] = 0x02; /* Locally administered. */
  memcpy(netif->hwaddr + 2, netif_ip4_addr(netif), sizeof(ip4_addr_t));
  netif->mtu = ETH_DATA_LEN;
  netif->flags = NETIF_FLAG_BROADCAST | NETIF_FLAG_ETHARP | NETIF_FLAG_LINK_UP;
  netif->output = etharp_output;
  netif->linkoutput = put_frame;
  return ERR_OK;
}

static void set_option(int name, const void *value, socklen_t size) {
  if (setsockopt(packets, SOL_PACKET, name, value, size) != 0)
    err(1, "cannot set option %d of the packet socket", name);
}

static void map_ring(void) {
  struct tpacket_req shape = {BLOCK_BYTES, RING_BYTES / BLOCK_BYTES, FRAME_BYTES, FRAMES};
  set_option(PACKET_VERSION, &(int){TPACKET_V2}, sizeof(int));
  set_option(PACKET_RX_RING, &shape, sizeof shape);
  ring = mmap(NULL, RING_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, packets, 0);
  if (ring == MAP_FAILED)
    err(1, "cannot map the ring");
}

int link_open(const char *interface, const ip4_addr_t *address) {
  int index = (int)if_nametoindex(interface);
  if (!index)
    err(1, "%s", interface);
  packets = socket(AF_PACKET, SOCK_RAW | SOCK_CLOEXEC, 0);
  if (packets < 0)
    err(1, "cannot open a packet socket (network.sh gives the right to)");
  map_ring();
  set_option(PACKET_QDISC_BYPASS, &(int){1}, sizeof(int));
  set_option(PACKET_IGNORE_OUTGOING, &(int){1}, sizeof(int));
  struct packet_mreq everything = {.mr_ifindex = index, .mr_type = PACKET_MR_PROMISC};
  set_option(PACKET_ADD_MEMBERSHIP, &everything, sizeof everything);
  struct sockaddr_ll local = {
      .sll_family = AF_PACKET, .sll_protocol = htons(ETH_P_ALL), .sll_ifindex = index};
  if (bind(packets, (struct sockaddr *)&local, sizeof local) != 0)
    err(1, "cannot bind to %s", interface);

  ip4_addr_t mask = {htonl(0xffffff00)};
  netif_add(&device, address, &mask, IP4_ADDR_ANY4, NULL, describe_device, ethernet_input);
  netif_set_up(&device);
  return packets;
}
