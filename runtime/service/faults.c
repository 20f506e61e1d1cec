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

enum { BATCH = 16 };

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

/* If the page is there by now, or its mapping has changed, the thread is woken to try again. */
static void resolve(const struct pager *pager, uint64_t address) {
  struct uffdio_range range = {address & -pager->page_bytes, pager->page_bytes};
  uint64_t offset = range.start - pager->address;
  const void *contents = offset < pager->bytes ? pager->page(pager->arg, offset) : NULL;
  struct uffdio_copy copy = {.dst = range.start, .src = (uintptr_t)contents, .len = range.len};
  struct uffdio_zeropage zeros = {.range = range};
  if (contents ? ioctl(pager->fd, UFFDIO_COPY, &copy) : ioctl(pager->fd, UFFDIO_ZEROPAGE, &zeros))
    ioctl(pager->fd, UFFDIO_WAKE, &range);
}

static void handle(const struct pager *pager, const struct uffd_msg *message) {
  if (message->event == UFFD_EVENT_PAGEFAULT)
    resolve(pager, message->arg.pagefault.address);
  else if (message->event == UFFD_EVENT_FORK) /* The read has given the host a descriptor. */
    close((int)message->arg.fork.ufd);
}

static int serve_faults(void *arg, unsigned most) {
  const struct pager *pager = arg;
  struct uffd_msg messages[BATCH];
  unsigned served = 0;
  while (served < most) {
    size_t wanted = most - served < BATCH ? most - served : BATCH;
    ssize_t got = nudge_read_now(pager->fd, messages, wanted * sizeof *messages);
    if (got < 0)
      return got == -EAGAIN || got == -EINTR || served ? (int)served : -1;
    size_t count = (size_t)got / sizeof *messages;
    for (size_t i = 0; i < count; i++)
      handle(pager, &messages[i]);
    served += count;
    if (count < wanted)
      break;
  }
  return (int)served;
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
