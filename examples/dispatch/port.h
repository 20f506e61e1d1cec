/* One end of a memif link, which is DPDK's shared-memory device. Failures end the program. */
#ifndef PORT_H
#define PORT_H

enum { PORT = 0, MAX_QUEUES = 8, BURST = 32 };

enum port_role { PORT_SERVER, PORT_CLIENT };

/* Starts DPDK on the calling thread's core, without huge pages. Returns the pool of packets. */
struct rte_mempool *port_start_dpdk(void);

/*
 * Makes PORT, with that many queues each way, and waits for the other end. The server prints
 * "listening" once a client may connect. `name` is that of an abstract Unix socket.
 */
void port_connect(const char *name, enum port_role role, unsigned queues, struct rte_mempool *pool);

#endif
