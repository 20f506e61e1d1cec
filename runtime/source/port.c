/*
 * Posted vectors.
 *
 * A poster needs two things of a thread: its page, and its poller's doorbell. To pass them as one
 * descriptor, they are left in a message on a socket, which importers peek at and never consume.
 */
#include "source/port.h"

#include "source/backend.h"
#include "source/sources.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

struct nudge_port {
  struct nudge_port_page *page;
  int doorbell;
};

enum { MEMORY, DOORBELL, PARTS };

#define GREETING "nudge port 1"

/* The message on an exported socket. */
struct parcel {
  struct msghdr header;
  struct iovec piece;
  char text[sizeof GREETING];
  _Alignas(struct cmsghdr) char control[CMSG_SPACE(PARTS * sizeof(int))];
};

static void prepare_parcel(struct parcel *parcel) {
  *parcel = (struct parcel){.piece = {parcel->text, sizeof parcel->text},
                            .header = {.msg_iov = &parcel->piece,
                                       .msg_iovlen = 1,
                                       .msg_control = parcel->control,
                                       .msg_controllen = sizeof parcel->control}};
}

static struct nudge_port_page *map_page(int memory) {
  void *page =
      mmap(NULL, sizeof(struct nudge_port_page), PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
  return page == MAP_FAILED ? NULL : page;
}

/* The seal keeps a poster from shrinking the page under the others. */
static int open_inbox(struct nudge_inbox *inbox) {
  inbox->memory = memfd_create("nudge-port", MFD_CLOEXEC | MFD_ALLOW_SEALING);
  if (inbox->memory < 0)
    return -errno;
  if (ftruncate(inbox->memory, sizeof *inbox->page) == 0 &&
      fcntl(inbox->memory, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_SEAL) == 0)
    inbox->page = map_page(inbox->memory);
  if (inbox->page)
    return 0;
  int error = -errno;
  close(inbox->memory);
  return error;
}

void nudge_inbox_close(struct nudge_inbox *inbox) {
  if (!inbox->page)
    return;
  munmap(inbox->page, sizeof *inbox->page);
  close(inbox->memory);
  inbox->page = NULL;
}

void nudge_inbox_end(struct nudge_inbox *inbox) {
  if (inbox->page)
    inbox->page->ended = true;
  nudge_inbox_close(inbox);
}

static int get_own_parts(int parts[PARTS]) {
  struct nudge_sources *set;
  int error = nudge_sources_get(&set);
  if (error)
    return error;
  error = set->inbox.page ? 0 : open_inbox(&set->inbox);
  parts[MEMORY] = set->inbox.memory;
  parts[DOORBELL] = set->poller.doorbell;
  return error;
}

static int make_handle(const int parts[PARTS], nudge_port **result) {
  nudge_port *port = malloc(sizeof *port);
  if (!port)
    return -ENOMEM;
  port->page = map_page(parts[MEMORY]);
  port->doorbell = port->page ? fcntl(parts[DOORBELL], F_DUPFD_CLOEXEC, 0) : -1;
  if (port->doorbell >= 0) {
    *result = port;
    return 0;
  }
  int error = -errno;
  nudge_port_close(port);
  return error;
}

int nudge_port_open(nudge_port **port) {
  int saved_errno = nudge_api_begin();
  int parts[PARTS];
  int error = port ? get_own_parts(parts) : -EINVAL;
  return nudge_api_end(saved_errno, error ? error : make_handle(parts, port));
}

static int wrap(const int parts[PARTS]) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
    return -errno;
  struct parcel parcel;
  prepare_parcel(&parcel);
  memcpy(parcel.text, GREETING, sizeof parcel.text);
  struct cmsghdr *rights = (struct cmsghdr *)parcel.control;
  *rights = (struct cmsghdr){
      .cmsg_len = CMSG_LEN(PARTS * sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  memcpy(CMSG_DATA(rights), parts, PARTS * sizeof(int));
  int error = sendmsg(ends[1], &parcel.header, MSG_NOSIGNAL) < 0 ? -errno : 0;
  close(ends[1]);
  if (error)
    close(ends[0]);
  return error ? error : ends[0];
}

int nudge_port_export(void) {
  int saved_errno = nudge_api_begin();
  int parts[PARTS];
  int error = get_own_parts(parts);
  return nudge_api_end(saved_errno, error ? error : wrap(parts));
}

static int unwrap(int fd, nudge_port **port) {
  struct parcel parcel;
  prepare_parcel(&parcel);
  if (recvmsg(fd, &parcel.header, MSG_PEEK | MSG_DONTWAIT | MSG_CMSG_CLOEXEC) < 0)
    return errno == EBADF ? -EBADF : -EINVAL;
  int parts[PARTS];
  size_t count = 0;
  const struct cmsghdr *rights = CMSG_FIRSTHDR(&parcel.header);
  if (rights && rights->cmsg_level == SOL_SOCKET && rights->cmsg_type == SCM_RIGHTS) {
    count = (rights->cmsg_len - CMSG_LEN(0)) / sizeof(int);
    memcpy(parts, CMSG_DATA(rights), count * sizeof(int));
  }
  int error = -EINVAL;
  if (memcmp(parcel.text, GREETING, sizeof parcel.text) == 0) {
    if (count == PARTS)
      error = make_handle(parts, port);
    else if (parcel.header.msg_flags & MSG_CTRUNC) /* The kernel had no room for them. */
      error = -EMFILE;
  }
  while (count)
    close(parts[--count]);
  return error;
}

int nudge_port_import(int fd, nudge_port **port) {
  int saved_errno = nudge_api_begin();
  return nudge_api_end(saved_errno, port ? unwrap(fd, port) : -EINVAL);
}

void nudge_port_close(nudge_port *port) {
  if (!port)
    return;
  int saved_errno = nudge_api_begin();
  if (port->page)
    munmap(port->page, sizeof *port->page);
  if (port->doorbell >= 0)
    close(port->doorbell);
  free(port);
  nudge_api_end(saved_errno, 0);
}

static void ring_if_asleep(nudge_port *port) {
  if (atomic_load(&port->page->asleep) && atomic_exchange(&port->page->asleep, false))
    nudge_doorbell_ring(port->doorbell);
}

int nudge_post(nudge_port *port, unsigned vector) {
  if (!port || vector >= NUDGE_VECTORS)
    return -EINVAL;
  atomic_fetch_or(&port->page->pending, UINT64_C(1) << vector);
  ring_if_asleep(port);
  return atomic_load_explicit(&port->page->ended, memory_order_relaxed) ? -ESRCH : 0;
}

void nudge_port_wake(nudge_port *port) {
  if (!port)
    return;
  atomic_thread_fence(memory_order_seq_cst);
  ring_if_asleep(port);
}
