// SPDX-License-Identifier: GPL-2.0-only
// TIDY: -D_GNU_SOURCE -Iruntime
/* Workloads for what the kernel must refuse, survive or take back. */
#include "guest.h"

#include "polled/device.h"

#include <errno.h>
#include <fcntl.h>
#include <nudge/interrupt.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile bool has_rung;

NUDGE_NO_PROBES static void ring(int number) {
  (void)number;
  has_rung = true;
}

/* The signal is from a timer on this CPU, so it comes only once interrupts do. */
NUDGE_NO_PROBES static void spin_until_alarm(bool in_kernel) {
  TRY(sigaction(SIGALRM, &(struct sigaction){.sa_handler = ring}, NULL));
  has_rung = false;
  ualarm(10000, 0);
  while (!has_rung)
    if (in_kernel)
      getppid();
}

NUDGE_NO_PROBES void stall(long unused) {
  (void)unused;
  EXPECT(polled_status() == 0);
  begin();
  while (polled_status() == 0)
    spin_until_alarm(false);
  end("\"rung\": %d", has_rung);
}

/* It makes no downcall after the revocation, so only a hit in the kernel can unmask it. */
NUDGE_NO_PROBES void revoked(long unused) {
  (void)unused;
  static const char path[] = "/bin/work";
  int file = open(PARAMETERS "revoke", O_WRONLY);
  TRY(file);
  begin();
  EXPECT(polled_status() == 0);
  TRY(write(file, path, strlen(path)));
  spin_until_alarm(true);
  spin_until_alarm(false);
  end("\"rung\": %d", has_rung);
}

void lockout(long unused) {
  (void)unused;
  struct rlimit limit;
  TRY(getrlimit(RLIMIT_NOFILE, &limit));
  begin();
  EXPECT(polled_status() == 0);
  TRY(setrlimit(RLIMIT_NOFILE, &(struct rlimit){STDERR_FILENO + 1, limit.rlim_max}));
  closefrom(STDERR_FILENO + 1);
  int meanwhile = polled_status();
  spin_until_alarm(false);
  TRY(setrlimit(RLIMIT_NOFILE, &limit));
  end("\"meanwhile\": %d", meanwhile);
}

/* A thread goes on polling a slot for as long as it is shown as the owner. */
void migrate(long count) {
  int device = open("/dev/" NUDGE_DEVICE_NAME, O_RDONLY);
  TRY(device);
  const volatile struct nudge_slot *slots =
      mmap(NULL, NUDGE_DEVICE_BYTES, PROT_READ, MAP_SHARED, device, 0);
  EXPECT(slots != MAP_FAILED);
  uint32_t self = gettid();
  long stale = 0;
  run_on(0);
  begin();
  for (int i = 0; i < count; i++) {
    EXPECT(polled_status() == 0);
    run_on((i + 1) % 2);
    stale += slots[i % 2].owner == self;
  }
  end("\"stale\": %ld", stale);
}

static int status_of(pid_t child) {
  int status;
  TRY(child);
  TRY(waitpid(child, &status, 0));
  return status;
}

static bool is_refused(int device, size_t bytes, int protection, off_t offset) {
  return mmap(NULL, bytes, protection, MAP_SHARED, device, offset) == MAP_FAILED;
}

void refusals(long unused) {
  (void)unused;
  enum { CLAIM_PAGES = 0x200000 };
  begin();
  int device = open("/dev/" NUDGE_DEVICE_NAME, O_RDWR);
  TRY(device);
  EXPECT(is_refused(device, NUDGE_DEVICE_BYTES, PROT_READ | PROT_WRITE, 0));
  EXPECT(is_refused(device, NUDGE_DEVICE_BYTES, PROT_READ, CLAIM_PAGES));
  EXPECT(is_refused(device, CLAIM_PAGES + NUDGE_DEVICE_BYTES, PROT_READ, 0));
  char *shown = mmap(NULL, NUDGE_DEVICE_BYTES, PROT_READ, MAP_SHARED, device, 0);
  EXPECT(shown != MAP_FAILED);
  EXPECT(mprotect(shown, NUDGE_DEVICE_BYTES, PROT_READ | PROT_WRITE) < 0);
  EXPECT(mremap(shown, NUDGE_DEVICE_BYTES, CLAIM_PAGES, MREMAP_MAYMOVE) == MAP_FAILED);
  EXPECT(ioctl(device, NUDGE_DOWNCALL, NULL) < 0 && errno == EFAULT);
  EXPECT(ioctl(device, NUDGE_DOWNCALL + 1, NULL) < 0 && errno == ENOTTY);
  pid_t child = fork();
  if (child == 0) {
    *(volatile char *)shown = 1;
    _exit(0);
  }
  end("\"signal\": %d", WTERMSIG(status_of(child)));
}

static volatile int thread_status = 1;

static void note_status(void) {
  churn(1000000);
  thread_status = polled_status();
}

void family(long unused) {
  (void)unused;
  enum { BYTES = 1 << 22 };
  begin();
  start_thread(sched_getcpu(), note_status);
  while (thread_status == 1)
    usleep(1000);

  char *fresh = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  EXPECT(fresh != MAP_FAILED);
  memset(fresh, 1, BYTES);

  pid_t child = fork();
  if (child == 0) {
    churn(1000000);
    if (polled_status() == 0 && fresh[BYTES - 1] == 1)
      execl("/bin/plain", "plain", "timers", "10", NULL);
    _exit(1);
  }
  EXPECT(status_of(child) == 0);

  closefrom(STDERR_FILENO + 1);
  churn(5000000);
  end("\"thread\": %d", thread_status);
}
