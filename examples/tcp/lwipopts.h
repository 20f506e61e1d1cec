/* lwIP's configuration. */
#ifndef LWIPOPTS_H
#define LWIPOPTS_H

/* With 1, one caller drives lwIP and it takes no lock. With 0, it starts a thread of its own. */
#ifndef NO_SYS
#define NO_SYS 1
#endif
#define SYS_LIGHTWEIGHT_PROT (!NO_SYS)
#define MEMP_NUM_TCPIP_MSG_INPKT 256

#define LWIP_NETCONN 0
#define LWIP_SOCKET 0
#define LWIP_UDP 0
#define LWIP_STATS 0
#define IP_REASSEMBLY 0
#define IP_FRAG 0

/* A handler may call malloc. */
#define MEM_LIBC_MALLOC 1
#define MEM_ALIGNMENT 8
#define PBUF_POOL_SIZE 0

/* lwIP searches its connections one by one, and reuses those in TIME-WAIT once it has this many. */
#define MEMP_NUM_TCP_PCB 512
#define MEMP_NUM_TCP_SEG (MEMP_NUM_TCP_PCB * TCP_SND_QUEUELEN / 2)
#define MEMP_NUM_PBUF MEMP_NUM_TCP_SEG

#define TCP_MSS 1460
#define TCP_WND (16 * TCP_MSS)
#define TCP_SND_BUF (32 * TCP_MSS)
#define LWIP_CHKSUM_ALGORITHM 3
#define LWIP_CHECKSUM_CTRL_PER_NETIF 1

#endif
