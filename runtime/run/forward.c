/*
 * Passing on a signal that was sent to the process, and that the kernel gave to a worker.
 *
 * Sent to the process again, it could come back. So this picks a thread as the kernel would have,
 * by the masks in /proc. It runs in a signal handler, and keeps errno.
 */
#include "run/guest.h"
#include "run/host.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>

/* In proc_pid_stat(5), from the end of the name. */
enum { SPACES_TO_BLOCKED = 30 };

static long open_at(long folder, const char *name) {
  return nudge_arch_syscall(SYS_openat, folder, (long)name, O_RDONLY | O_CLOEXEC, 0, 0, 0);
}

static uint64_t parse(const char *digits) {
  uint64_t number = 0;
  for (; *digits >= '0' && *digits <= '9'; digits++)
    number = (10 * number) + (uint64_t)(*digits - '0');
  return number;
}

static bool accepts(long threads, const char *id, int number) {
  char text[512] = "";
  long thread = open_at(threads, id);
  long file = open_at(thread, "stat");
  nudge_arch_syscall(SYS_read, file, (long)text, sizeof text - 1, 0, 0, 0);
  nudge_kernel_close(file);
  nudge_kernel_close(thread);
  const char *field = strrchr(text, ')');
  if (!field || strncmp(field, ") Z", 3) == 0)
    return false;
  for (int i = 0; field && i < SPACES_TO_BLOCKED; i++)
    field = strchr(field + 1, ' ');
  uint64_t blocked = field ? parse(field + 1) : NUDGE_ALL_SIGNALS;
  return !(blocked & NUDGE_SIGNAL_BIT(number));
}

/* Returns 0 if there is none. The main thread is listed first. */
static pid_t find_taker(long threads, int number) {
  _Alignas(struct dirent64) char entries[512] = {0};
  for (long bytes; (bytes = nudge_arch_syscall(SYS_getdents64, threads, (long)entries,
                                               sizeof entries, 0, 0, 0)) > 0;) {
    for (long at = 0; at < bytes;) {
      const struct dirent64 *entry = (const struct dirent64 *)(entries + at);
      pid_t id = (pid_t)parse(entry->d_name);
      if (id && !nudge_host_owns(id) && accepts(threads, entry->d_name, number))
        return id;
      at += entry->d_reclen;
    }
  }
  return 0;
}

/* The last taker may block it only because it is still dealing with the one before. */
void nudge_forward_signal(int number) {
  static _Atomic pid_t last_takers[NSIG];
  long threads = open_at(AT_FDCWD, "/proc/self/task");
  pid_t taker = find_taker(threads, number);
  nudge_kernel_close(threads);
  if (taker)
    last_takers[number] = taker;
  taker = last_takers[number];
  if (nudge_host_owns(taker) ||
      nudge_arch_syscall(SYS_tgkill, nudge_run_process, taker, number, 0, 0, 0) != 0)
    nudge_arch_syscall(SYS_tgkill, nudge_run_process, nudge_run_process, number, 0, 0, 0);
}
