/*
 * A thread keeps one job at a time on an accelerator, and computes meanwhile if it can. A thread on
 * another core stands for the accelerator. Four ways to learn that a job is done are compared.
 */
#define _GNU_SOURCE
#include "../victim.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/time.h>

enum { MOST_SAMPLES = 1 << 20, ROUNDS = 5, CHECK_NS = 1000 };

#define OVERHEAD 0.02

/* Each side writes one line. */
static struct {
  _Alignas(128) uint32_t submitted;
  uint64_t due_at;
  _Alignas(128) uint32_t completed;
  uint64_t completed_at;
} device;

static uint64_t job_ns, jitter_ns, phase_ns, phase_end;
static uint32_t noticed;
static volatile sig_atomic_t running;
static double delays[MOST_SAMPLES];
static size_t samples;

static void *be_device(void *core) {
  move_to(*(int *)core);
  for (uint32_t job = 1;; job++) {
    while (__atomic_load_n(&device.submitted, __ATOMIC_ACQUIRE) != job)
      ;
    uint64_t due_at = device.due_at;
    uint64_t now;
    while ((now = nudge_now()) < due_at)
      ;
    device.completed_at = now;
    __atomic_store_n(&device.completed, job, __ATOMIC_RELEASE);
  }
}

static void submit(uint64_t now) {
  static unsigned short seed[3];
  device.due_at = now + job_ns - jitter_ns + ((uint64_t)nrand48(seed) % ((2 * jitter_ns) + 1));
  __atomic_store_n(&device.submitted, noticed + 1, __ATOMIC_RELEASE);
}

/* If the job is done, notes the delay and submits the next. */
static void look(void *arg) {
  (void)arg;
  if (__atomic_load_n(&device.completed, __ATOMIC_ACQUIRE) == noticed)
    return;
  uint64_t now = nudge_now();
  noticed++;
  delays[samples++ % MOST_SAMPLES] = (double)(now - device.completed_at);
  running = now < phase_end;
  if (running)
    submit(now);
}

/* The timer is set anew each time, since signals may cost more than its period. */
static void look_and_arm(int signal) {
  (void)signal;
  look(NULL); /* NOLINT(bugprone-signal-handler): it reads the clock and does arithmetic. */
  if (running)
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = (long)(job_ns / US)}, NULL);
}

/* Each way returns how often it called compute(). */
static double compute_meanwhile(void) {
  double calls = 0;
  for (; running; calls++)
    compute();
  return calls;
}

static double by_spinning(void) {
  while (running)
    look(NULL);
  return 0;
}

static double by_timer(void) {
  look_and_arm(0);
  return compute_meanwhile();
}

static double by_source(void) {
  int id = check(nudge_on_ring(&device.completed, &noticed, 0, look, NULL), "nudge_on_ring");
  double calls = compute_meanwhile();
  nudge_cancel(id);
  return calls;
}

static double by_nudge(void) {
  check(nudge_check_every(CHECK_NS), "nudge_check_every");
  return by_source();
}

static double by_adaptive_nudge(void) {
  check(nudge_check_adaptively(OVERHEAD, CHECK_NS, 100 * US), "nudge_check_adaptively");
  return by_source();
}

static const struct {
  const char *name;
  double (*run)(void);
} ways[] = {{"spin", by_spinning},
            {"timer", by_timer},
            {"nudge", by_nudge},
            {"adaptive", by_adaptive_nudge}};

enum { WAYS = sizeof ways / sizeof *ways };
enum { MEDIAN, P99, FREE, RATE, FIGURES };

static void run_round(double figures[WAYS][FIGURES][ROUNDS], int round) {
  for (int way = 0; way < WAYS; way++) {
    double alone = compute_for(phase_ns);
    uint64_t begun = nudge_now();
    phase_end = begun + phase_ns;
    samples = 0;
    running = true;
    submit(begun);
    double calls = ways[way].run();
    double seconds = (double)(nudge_now() - begun) / 1e9;
    size_t kept = samples < MOST_SAMPLES ? samples : MOST_SAMPLES;
    figures[way][MEDIAN][round] = quantile(delays, kept, 0.5) / US;
    figures[way][P99][round] = quantile(delays, kept, 0.99) / US;
    figures[way][FREE][round] = 100 * calls / seconds / alone;
    figures[way][RATE][round] = (double)samples / seconds;
  }
}

int main(int argc, char **argv) {
  if (argc < 3 || argc > 5) {
    bool asked = argc == 2 && strcmp(argv[1], "--help") == 0;
    fputs("usage: offload JOB_US JITTER_PERCENT [PHASE_MS [CORE]]\n", asked ? stdout : stderr);
    return asked ? 0 : 2;
  }
  job_ns = (uint64_t)(number(argv[1], 1, 100000, "JOB_US") * US);
  jitter_ns = (uint64_t)(number(argv[2], 0, 100, "JITTER_PERCENT") / 100 * (double)job_ns);
  phase_ns = (uint64_t)((argc > 3 ? number(argv[3], 1, 60000, "PHASE_MS") : 40) * MS);
  struct cores cores =
      choose_cores(argc > 4 ? (int)number(argv[4], 0, CPU_SETSIZE - 1, "CORE") : -1);
  move_to(cores.own);

  sigset_t alarm; /* Only this thread takes it. */
  sigemptyset(&alarm);
  sigaddset(&alarm, SIGALRM);
  pthread_sigmask(SIG_BLOCK, &alarm, NULL);
  pthread_t thread;
  check(-pthread_create(&thread, NULL, be_device, &cores.other), "pthread_create");
  pthread_sigmask(SIG_UNBLOCK, &alarm, NULL);
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = look_and_arm}, NULL);

  static double figures[WAYS][FIGURES][ROUNDS];
  memset(delays, 0, sizeof delays); /* So that no handler meets a page fault. */
  for (int round = 0; round < ROUNDS; round++)
    run_round(figures, round);
  printf("%-9s %10s %10s %8s %10s\n", "way", "median us", "p99 us", "free %", "jobs/s");
  for (int way = 0; way < WAYS; way++) {
    double median[FIGURES];
    for (int figure = 0; figure < FIGURES; figure++)
      median[figure] = quantile(figures[way][figure], ROUNDS, 0.5);
    printf("%-9s %10.2f %10.2f %8.1f %10.0f\n", ways[way].name, median[MEDIAN], median[P99],
           median[FREE], median[RATE]);
  }
  return 0;
}
