// The program's system calls and its own signals do not notice the ones that preempt it.
//
// REQUIRES: x86_64
// RUN: %unprobed %s -o %t && %t
// RUN: nudge-cc -O2 -D_GNU_SOURCE %s -o %t && %t
// TIDY: -D_GNU_SOURCE

#include "../task/Inputs/tasks.h"
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/syscall.h>

static bool stop;
static volatile sig_atomic_t caught[NSIG];

static void catch(int number) {
  caught[number]++;
}

static void wait_in_every_way(void) {
  const struct timespec time = {.tv_nsec = (long)MS};
  struct timeval limit = {.tv_usec = 1000};
  int pair[2];
  int epoll = epoll_create1(0);
  sigset_t none;
  sem_t semaphore;
  EXPECT(epoll >= 0 && socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
  EXPECT(setsockopt(pair[0], SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit) == 0);
  EXPECT(sigemptyset(&none) == 0 && sem_init(&semaphore, 0, 0) == 0);

  uint64_t due = nudge_deadline(MS);
  EXPECT(nanosleep(&time, NULL) == 0 && nudge_now() >= due);
  EXPECT(poll(NULL, 0, 1) == 0);
  EXPECT(ppoll(NULL, 0, &time, NULL) == 0);
  EXPECT(select(0, NULL, NULL, NULL, &limit) == 0);
  EXPECT(pselect(0, NULL, NULL, NULL, &time, NULL) == 0);
  EXPECT(epoll_wait(epoll, &(struct epoll_event){0}, 1, 1) == 0);
  EXPECT(epoll_pwait(epoll, &(struct epoll_event){0}, 1, 1, NULL) == 0);
  EXPECT(sigtimedwait(&none, NULL, &time) == -1 && errno == EAGAIN);
  EXPECT(read(pair[0], &(char){0}, 1) == -1 && errno == EAGAIN);
  EXPECT(recvfrom(pair[0], &(char){0}, 1, 0, NULL, NULL) == -1 && errno == EAGAIN);
  due = nudge_deadline(MS);
  struct timespec end = {(time_t)(due / (1000 * MS)), (long)(due % (1000 * MS))};
  EXPECT(sem_clockwait(&semaphore, CLOCK_MONOTONIC, &end) == -1 && errno == ETIMEDOUT);
  EXPECT(close(epoll) == 0 && close(pair[0]) == 0 && close(pair[1]) == 0);
}

/* A ppoll whose last instruction would set eax, but for its first byte. It may end early. */
#define EXPECT_RAW_WAIT(last)                                                                      \
  do {                                                                                             \
    long result = SYS_ppoll;                                                                       \
    struct timespec time = {.tv_nsec = (long)MS};                                                  \
    __asm__ volatile("xor %%r10d, %%r10d; " last "; syscall"                                       \
                     : "+a"(result)                                                                \
                     : "D"(-1L), "S"(0L), "d"(&time)                                               \
                     : "rcx", "r8", "r10", "r11", "cc", "memory");                                 \
    EXPECT(result == 0 || result == -EINTR);                                                       \
  } while (0)

static void wait_without_libc(void) {
  EXPECT_RAW_WAIT("mov $8, %%r8d");
  EXPECT_RAW_WAIT("xor %%r8d, %%r8d");
}

static bool interrupted_wait;

static void *interrupt(void *worker) {
  while (!is_set(&interrupted_wait)) {
    usleep(20000);
    EXPECT(tgkill(getpid(), (pid_t)(intptr_t)worker, SIGUSR1) == 0);
  }
  return NULL;
}

static void own_signal_interrupts(void) {
  pthread_t thread;
  interrupted_wait = false;
  EXPECT(signal(SIGUSR1, catch) != SIG_ERR);
  EXPECT(pthread_create(&thread, NULL, interrupt, (void *)(intptr_t)gettid()) == 0);
  EXPECT(poll(NULL, 0, -1) == -1 && errno == EINTR && caught[SIGUSR1]);
  set_flag(&interrupted_wait);
  EXPECT(pthread_join(thread, NULL) == 0);
}

NUDGE_NO_PROBES static void be_preempted(void) {
  bool ran = false;
  nudge_task *other = spawn(set_flag, &ran);
  while (!__atomic_load_n(&ran, __ATOMIC_ACQUIRE))
    ;
  join(other);
}

static void send_urgent(void) {
  for (sig_atomic_t before = caught[SIGURG]; caught[SIGURG] == before;)
    EXPECT(tgkill(getpid(), gettid(), SIGURG) == 0);
}

static void first(void *arg) {
  (void)arg;
  nudge_task *rival = spawn(spin_until, &stop);
  for (int round = 0; round < 5; round++) {
    wait_in_every_way();
    wait_without_libc();
  }
  own_signal_interrupts();
  set_flag(&stop);
  join(rival);

  be_preempted();
  EXPECT(caught[SIGURG] == 0);
  send_urgent();
  /* The runtime takes the signal back, and passes the program's on. */
  EXPECT(signal(SIGURG, catch) != SIG_ERR);
  be_preempted();
  send_urgent();
}

int main(void) {
  sigset_t urgent;
  EXPECT(signal(SIGURG, catch) != SIG_ERR && sigemptyset(&urgent) == 0);
  EXPECT(sigaddset(&urgent, SIGURG) == 0 && sigprocmask(SIG_BLOCK, &urgent, NULL) == 0);
  run_with(
      (nudge_config){
          .workers = 1, .no_skipping = true, .no_takeover = true, .mechanism = NUDGE_SIGNALS},
      first);
  EXPECT(signal(SIGURG, SIG_DFL) == catch);
}
