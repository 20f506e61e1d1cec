#include "service/grants.h"

#include "service/service.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* A pipe or a device could make a read wait for ever. */
static int add_file(struct nudge_grants *grants, int fd) {
  struct stat status;
  if (fstat(fd, &status) < 0)
    return -errno;
  int copy = S_ISREG(status.st_mode) ? nudge_duplicate(fd) : -EINVAL;
  if (copy < 0)
    return copy;
  grants->files[grants->file_count++] = copy;
  return 0;
}

int nudge_grants_open(struct nudge_grants *grants, const nudge_ring_config *config) {
  *grants = (struct nudge_grants){.config = *config, .signalled = -1};
  grants->files = calloc((size_t)config->file_count + 1, sizeof(int));
  if (!grants->files ||
      (config->arena_bytes && !nudge_arena_open(&grants->arena, config->arena_bytes)))
    return -ENOMEM;
  int error = 0;
  for (unsigned i = 0; i < config->file_count && !error; i++)
    error = add_file(grants, config->files[i]);
  if (error || !config->signals)
    return error;
  pid_t pid = config->signalled ? config->signalled : getpid();
  grants->signalled = (int)nudge_arch_syscall(SYS_pidfd_open, pid, 0, 0, 0, 0, 0);
  return grants->signalled < 0 ? grants->signalled : 0;
}

void nudge_grants_close(struct nudge_grants *grants) {
  nudge_arena_close(&grants->arena);
  while (grants->file_count)
    close(grants->files[--grants->file_count]);
  free(grants->files);
  if (grants->signalled >= 0)
    close(grants->signalled);
}

static int64_t send_signal(const struct nudge_grants *grants, uint64_t number, uint64_t value) {
  if (number < 1 || number > 64 || !(grants->config.signals >> (number - 1) & 1))
    return -EPERM;
  siginfo_t info = {.si_signo = (int)number, .si_code = SI_QUEUE};
  info.si_pid = getpid();
  info.si_uid = getuid();
  info.si_value.sival_ptr = (void *)value;
  return nudge_arch_syscall(SYS_pidfd_send_signal, grants->signalled, (long)number, (long)&info, 0,
                            0, 0);
}

static int64_t read_file(const struct nudge_grants *grants, const nudge_request *request) {
  if (request->file >= grants->file_count)
    return -EPERM;
  if (request->c > grants->arena.bytes || request->b > grants->arena.bytes - request->c)
    return -EFAULT;
  uint64_t bytes = request->b < NUDGE_RING_MAX_READ ? request->b : NUDGE_RING_MAX_READ;
  return nudge_arch_syscall(SYS_pread64, grants->files[request->file],
                            (long)(grants->memory + request->c), (long)bytes, (long)request->a, 0,
                            0);
}

int64_t nudge_grants_answer(struct nudge_grants *grants, const nudge_request *request) {
  switch (request->kind) {
  case NUDGE_REQUEST_SIGNAL:
    return send_signal(grants, request->a, request->b);
  case NUDGE_REQUEST_ALLOCATE:
    return grants->arena.bytes ? nudge_arena_allocate(&grants->arena, request->a) : -EPERM;
  case NUDGE_REQUEST_FREE:
    return grants->arena.bytes ? nudge_arena_free(&grants->arena, request->a) : -EPERM;
  case NUDGE_REQUEST_READ:
    return read_file(grants, request);
  default:
    if (request->kind < NUDGE_REQUEST_CUSTOM || !grants->config.custom)
      return -EPERM;
    return grants->config.custom(grants->config.arg, request, grants->memory);
  }
}
