/*
 * The host's end of a ring of requests.
 *
 * The requester can write all of the shared memory at any time. So the host keeps its own tail and
 * sizes, reads the head once a batch, and copies each request before it looks at it. The memory is
 * sealed against shrinking. The socket only carries wakes to the requester and shows its death:
 * were it read, the requester could send a file whose closing blocks.
 */
#include "service/ring.h"

#include "service/grants.h"
#include "service/service.h"
#include "source/parcel.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

enum { DEFAULT_SLOTS = 256 };

struct ring {
  const nudge_service *service;
  nudge_ring_header *header;
  size_t mapped_bytes;
  uint32_t slots;
  uint32_t tail;
  bool closed;
  int socket, doorbell;
  struct nudge_grants grants;
};

static int close_ring(struct ring *ring, int error) {
  ring->closed = true;
  shutdown(ring->socket, SHUT_RDWR);
  if (ring->grants.config.closed)
    ring->grants.config.closed(ring->grants.config.arg, error);
  return -1;
}

static int serve_requests(void *arg, unsigned most) {
  struct ring *ring = arg;
  nudge_ring_header *header = ring->header;
  if (ring->closed)
    return -1;
  uint32_t waiting = __atomic_load_n(&header->head, __ATOMIC_ACQUIRE) - ring->tail;
  if (waiting > ring->slots)
    return close_ring(ring, -EPROTO);
  uint32_t count = waiting < most ? waiting : most;
  for (uint32_t i = 0; i < count; i++) {
    nudge_request *slot = (nudge_request *)(header + 1) + ((ring->tail + i) & (ring->slots - 1));
    nudge_request request = *(volatile nudge_request *)slot;
    slot->result = nudge_grants_answer(&ring->grants, &request);
  }
  __atomic_store_n(&ring->tail, ring->tail + count, __ATOMIC_RELAXED);
  if (count && nudge_ring_publish(&header->tail, ring->tail, &header->requester_asleep))
    send(ring->socket, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL);
  return (int)count;
}

static int serve_doorbell(void *arg, unsigned most) {
  struct ring *ring = arg;
  uint64_t rings;
  if (!ring->closed)
    nudge_read_now(ring->doorbell, &rings, sizeof rings);
  return serve_requests(ring, most);
}

/* What the requester posted before it went is served first. */
static int serve_hangup(void *arg, unsigned most) {
  struct ring *ring = arg;
  struct pollfd state = {.fd = ring->socket};
  if (!ring->closed && poll(&state, 1, 0) < 1)
    return 0;
  int served = serve_requests(ring, most);
  return served ? served : close_ring(ring, -EPIPE);
}

static unsigned none_waiting(void *arg) {
  (void)arg;
  return 0;
}

/* A child of fork() may hold the socket too, so closing it would not tell the requester. */
static void release(void *arg) {
  struct ring *ring = arg;
  if (ring->socket >= 0 && !nudge_service_is_inherited(ring->service))
    shutdown(ring->socket, SHUT_RDWR);
  if (ring->socket >= 0)
    close(ring->socket);
  if (ring->doorbell >= 0)
    close(ring->doorbell);
  if (ring->header)
    munmap(ring->header, ring->mapped_bytes);
  nudge_grants_close(&ring->grants);
  free(ring);
}

static int map_memory(struct ring *ring, int memory) {
  size_t arena_offset = nudge_ring_arena_offset(ring->slots);
  ring->mapped_bytes = arena_offset + ring->grants.arena.bytes;
  if (ftruncate(memory, (off_t)ring->mapped_bytes) < 0 ||
      fcntl(memory, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) < 0)
    return -errno;
  char *start = mmap(NULL, ring->mapped_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
  if (start == MAP_FAILED)
    return -errno;
  ring->header = (nudge_ring_header *)start;
  ring->header->slots = ring->slots;
  ring->header->arena_bytes = ring->grants.arena.bytes;
  ring->grants.memory = start + arena_offset;
  return 0;
}

static int share(struct ring *ring) {
  ring->doorbell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  int memory =
      ring->doorbell < 0 ? -1 : memfd_create("nudge-ring", MFD_CLOEXEC | MFD_ALLOW_SEALING);
  if (memory < 0)
    return -errno;
  int error = map_memory(ring, memory);
  if (!error)
    error = nudge_parcel_send(ring->socket, NUDGE_RING_GREETING,
                              (int[]){[NUDGE_MEMORY] = memory, [NUDGE_DOORBELL] = ring->doorbell});
  close(memory);
  return error;
}

static int add_feeds(nudge_service *service, struct ring *ring) {
  const nudge_feed feeds[] = {
      {.serve = serve_requests,
       .arg = ring,
       .head = &ring->header->head,
       .tail = &ring->tail,
       .poll_ns = ring->grants.config.poll_ns,
       .asleep = &ring->header->host_asleep,
       .release = release},
      {serve_doorbell, ring, ring->doorbell, POLLIN, .waiting = none_waiting},
      {serve_hangup, ring, ring->socket, POLLHUP, .waiting = none_waiting}};
  return nudge_service_add_all(service, feeds, sizeof feeds / sizeof *feeds);
}

/* Returns the requester's descriptor. */
static int connect_ring(nudge_service *service, struct ring *ring) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
    return -errno;
  ring->socket = ends[0];
  int error = shutdown(ring->socket, SHUT_RD) < 0 ? -errno : share(ring);
  if (!error)
    error = add_feeds(service, ring);
  if (error)
    close(ends[1]);
  return error ? error : ends[1];
}

static int add_ring(nudge_service *service, const nudge_ring_config *config, uint32_t slots) {
  struct ring *ring = malloc(sizeof *ring);
  if (!ring)
    return -ENOMEM;
  *ring = (struct ring){.service = service, .slots = slots, .socket = -1, .doorbell = -1};
  int result = nudge_grants_open(&ring->grants, config);
  if (!result)
    result = connect_ring(service, ring);
  if (result < 0)
    release(ring);
  return result;
}

int nudge_service_add_ring(nudge_service *service, const nudge_ring_config *config) {
  uint32_t slots = config && config->slots ? config->slots : DEFAULT_SLOTS;
  if (!service || !config || !nudge_ring_shape_is_valid(slots, config->arena_bytes) ||
      (config->file_count && !config->files))
    return -EINVAL;
  int saved_errno = nudge_api_begin();
  return nudge_api_end(saved_errno, add_ring(service, config, slots));
}
