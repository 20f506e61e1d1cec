/* Page faults of another process, through userfaultfd. */
#include "service/service.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <linux/userfaultfd.h>
#include <nudge/request.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/vfs.h>
#include <unistd.h>

struct pager {
  int fd;
  uint64_t address, bytes, page_bytes;
  const void *(*page)(void *arg, uint64_t offset);
  void *arg;
};

static int open_faults(void *address, size_t bytes) {
  int fd = (int)nudge_arch_syscall(SYS_userfaultfd, O_CLOEXEC | O_NONBLOCK | UFFD_USER_MODE_ONLY, 0,
                                   0, 0, 0, 0);
  if (fd < 0)
    return fd;
  struct uffdio_api api = {.api = UFFD_API};
  struct uffdio_register range = {.range = {(uintptr_t)address, bytes},
                                  .mode = UFFDIO_REGISTER_MODE_MISSING};
  if (ioctl(fd, UFFDIO_API, &api) == 0 && ioctl(fd, UFFDIO_REGISTER, &range) == 0)
    return fd;
  int error = -errno;
  close(fd);
  return error;
}

int nudge_faults_open(void *address, size_t bytes) {
  int saved_errno = nudge_api_begin();
  return nudge_api_end(saved_errno, open_faults(address, bytes));
}

/* It fails if the page is there by now or its mapping has changed. The thread then tries again. */
static void fill(const struct pager *pager, struct uffdio_range range) {
  uint64_t offset = range.start - pager->address;
  const void *contents = offset < pager->bytes ? pager->page(pager->arg, offset) : NULL;
  if (contents)
    ioctl(pager->fd, UFFDIO_COPY,
          &(struct uffdio_copy){range.start, (uintptr_t)contents, range.len,
                                .mode = UFFDIO_COPY_MODE_DONTWAKE});
  else
    ioctl(pager->fd, UFFDIO_ZEROPAGE,
          &(struct uffdio_zeropage){range, .mode = UFFDIO_ZEROPAGE_MODE_DONTWAKE});
}

static struct uffdio_range hull_of(const struct uffdio_range *ranges, size_t count) {
  uint64_t low = UINT64_MAX, high = 0;
  for (size_t i = 0; i < count; i++) {
    low = ranges[i].start < low ? ranges[i].start : low;
    high = ranges[i].start > high ? ranges[i].start : high;
  }
  return (struct uffdio_range){low, high - low + ranges[0].len};
}

/*
 * Interrupting an idle core costs more than a page does, and one call that wakes many threads does
 * that once. It is used only if no fault is left unread, since it would wake those for nothing.
 */
static void handle(const struct pager *pager, const struct uffd_msg *messages, size_t count,
                   bool drained) {
  struct uffdio_range ranges[NUDGE_LARGEST_BATCH];
  size_t faults = 0;
  for (const struct uffd_msg *message = messages; message < messages + count; message++) {
    if (message->event == UFFD_EVENT_PAGEFAULT) {
      ranges[faults] = (struct uffdio_range){message->arg.pagefault.address & -pager->page_bytes,
                                             pager->page_bytes};
      fill(pager, ranges[faults++]);
    } else if (message->event == UFFD_EVENT_FORK) { /* The read has given the host a descriptor. */
      close((int)message->arg.fork.ufd);
    }
  }
  if (drained && faults) {
    ranges[0] = hull_of(ranges, faults);
    faults = 1;
  }
  for (size_t i = 0; i < faults; i++)
    ioctl(pager->fd, UFFDIO_WAKE, &ranges[i]);
}

static int serve_faults(void *arg, unsigned most) {
  const struct pager *pager = arg;
  struct uffd_msg messages[NUDGE_LARGEST_BATCH];
  ssize_t got = nudge_read_now(pager->fd, messages, most * sizeof *messages);
  if (got < 0)
    return got == -EAGAIN || got == -EINTR ? 0 : -1;
  size_t count = (size_t)got / sizeof *messages;
  handle(pager, messages, count, count < most);
  return (int)count;
}

static void release(void *arg) {
  close(((struct pager *)arg)->fd);
  free(arg);
}

/* Another kind of file could pass off a number of the host's as a new descriptor to close. */
static bool is_userfaultfd(int fd) {
  struct statfs system;
  return fstatfs(fd, &system) == 0 && system.f_type == ANON_INODE_FS_MAGIC &&
         ioctl(fd, UFFDIO_WAKE, NULL) < 0 && errno == EFAULT;
}

static int add_faults(nudge_service *service, struct pager model) {
  model.fd = nudge_duplicate(model.fd);
  if (model.fd < 0)
    return model.fd;
  struct pager *pager = malloc(sizeof *pager);
  if (!pager) {
    close(model.fd);
    return -ENOMEM;
  }
  *pager = model;
  nudge_feed feed = {serve_faults, pager, pager->fd, POLLIN, .release = release};
  int error = is_userfaultfd(pager->fd) ? nudge_service_add(service, &feed) : -EINVAL;
  if (error)
    release(pager);
  return error;
}

int nudge_service_add_faults(nudge_service *service, int fd, uint64_t address, uint64_t bytes,
                             const void *(*page)(void *, uint64_t), void *arg) {
  uint64_t page_bytes = (uint64_t)getpagesize();
  if (!page || (address | bytes) % page_bytes)
    return -EINVAL;
  int saved_errno = nudge_api_begin();
  struct pager model = {fd, address, bytes, page_bytes, page, arg};
  return nudge_api_end(saved_errno, add_faults(service, model));
}
