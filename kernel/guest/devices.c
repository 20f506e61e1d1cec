// SPDX-License-Identifier: GPL-2.0-only
// TIDY: -D_GNU_SOURCE -Iruntime
/* Workloads for the console, the disk and the network. The host holds the other end of each. */
#include "guest.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BLOCK_BYTES = 1 << 16, PORT = 7000, PAYLOAD_BYTES = 100, PACKETS_PER_ANSWER = 64 };

/* Adler-32, which the host has too. It starts from 1. */
static uint32_t checksum(uint32_t sum, const unsigned char *bytes, size_t count) {
  uint64_t low = sum & 0xffff;
  uint64_t high = sum >> 16;
  for (size_t i = 0; i < count; i++) {
    low += bytes[i];
    high += low;
  }
  return (uint32_t)(((high % 65521) << 16) | (low % 65521));
}

void console(long bytes) {
  unsigned char line[256];
  uint32_t sum = 1;
  begin();
  puts("ready");
  while (bytes > 0) {
    ssize_t got = read(STDIN_FILENO, line, sizeof line);
    EXPECT(got > 0);
    sum = checksum(sum, line, got);
    bytes -= got;
  }
  end("\"checksum\": %u", sum);
}

void disk(long blocks) {
  static _Alignas(4096) unsigned char block[BLOCK_BYTES];
  int device = open("/dev/vda", O_RDWR | O_DIRECT);
  TRY(device);
  uint32_t found = 1;
  uint32_t left = 1;
  begin();
  for (long i = 0; i < blocks; i++) {
    EXPECT(pread(device, block, sizeof block, i * BLOCK_BYTES) == sizeof block);
    found = checksum(found, block, sizeof block);
    for (size_t at = 0; at < sizeof block; at++)
      block[at] = ~block[at];
    EXPECT(pwrite(device, block, sizeof block, i * BLOCK_BYTES) == sizeof block);
  }
  TRY(fsync(device));
  for (long i = 0; i < blocks; i++) {
    EXPECT(pread(device, block, sizeof block, i * BLOCK_BYTES) == sizeof block);
    left = checksum(left, block, sizeof block);
  }
  end("\"found\": %u, \"left\": %u", found, left);
}

static int listen_for_packets(void) {
  int handle = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK, 0);
  int room = 1 << 23;
  struct sockaddr_in own = {.sin_family = AF_INET, .sin_port = htons(PORT)};
  TRY(handle);
  TRY(setsockopt(handle, SOL_SOCKET, SO_RCVBUFFORCE, &room, sizeof room));
  TRY(setsockopt(handle, SOL_SOCKET, SO_BROADCAST, &(int){1}, sizeof(int)));
  TRY(bind(handle, (struct sockaddr *)&own, sizeof own));
  return handle;
}

/* Packet N is N, as 25 words. Each answer lets the host send more, and a broadcast needs no ARP. */
void udp(long count) {
  int handle = listen_for_packets();
  struct sockaddr_in host = {AF_INET, htons(PORT + 1), {inet_addr("10.255.255.255")}, {0}};
  uint32_t next = 0;
  begin();
  puts("ready");
  while (next < count) {
    uint32_t words[(PAYLOAD_BYTES / 4) + 1];
    ssize_t bytes = recv(handle, words, sizeof words, 0);
    if (bytes < 0) {
      churn(20000);
      continue;
    }
    EXPECT(bytes == PAYLOAD_BYTES);
    for (int i = 0; i < PAYLOAD_BYTES / 4; i++)
      EXPECT(words[i] == next);
    if (++next % PACKETS_PER_ANSWER == 0)
      TRY(sendto(handle, &next, sizeof next, 0, (struct sockaddr *)&host, sizeof host));
  }
  end("\"packets\": %u", next);
}

/* The calls of the virtio drivers' handlers on the first CPU, whether by trap or by poll. */
static long handler_calls(void) {
  FILE *file = fopen("/proc/interrupts", "r");
  EXPECT(file);
  long calls = 0;
  for (char line[256]; fgets(line, sizeof line, file);)
    if (strstr(line, "virtio"))
      calls += strtol(line + strcspn(line, ":") + 1, NULL, 10);
  fclose(file);
  return calls;
}

static long drain(int handle) {
  long packets = 0;
  for (char payload[PAYLOAD_BYTES]; recv(handle, payload, sizeof payload, 0) > 0;)
    packets++;
  return packets;
}

static long compute_and_drain(int handle, long milliseconds) {
  long packets = 0;
  for (uint64_t until = now_ns() + (milliseconds * 1000000); now_ns() < until;) {
    /* Reading the counter is slow to emulate, which gives the host time to space its packets. */
    for (int i = 0; i < 10000; i++) {
      (void)__builtin_readsteadycounter();
      churn(4);
    }
    packets += drain(handle);
  }
  return packets;
}

void flood(long milliseconds) {
  int handle = listen_for_packets();
  puts("ready");
  while (!compute_and_drain(handle, 1))
    ;
  compute_and_drain(handle, milliseconds / 4); /* The interval settles. */
  long calls = handler_calls();
  begin();
  long packets = compute_and_drain(handle, milliseconds);
  end("\"packets\": %ld, \"handler_calls\": %ld", packets, handler_calls() - calls);
}
