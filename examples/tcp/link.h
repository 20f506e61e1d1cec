/* An Ethernet device for lwIP, on an AF_PACKET socket with a receive ring. A process has one. */
#ifndef LINK_H
#define LINK_H

#include <lwip/ip4_addr.h>

/* Adds the device to lwIP, on a /24 network. Returns its socket, or exits with a message. */
int link_open(const char *interface, const ip4_addr_t *address);

/* Gives lwIP a batch of the frames that have come. Without any, it only reads memory. */
void link_receive(void);

/* Sends the frames that lwIP has put out, in one system call. Without any, it makes none. */
void link_flush(void);

#endif
