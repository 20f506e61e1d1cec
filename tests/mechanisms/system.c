// Code without probes is preempted, but never in libc or in what libc calls with a lock held.
// On one worker and with no takeover, a switch in the wrong place hangs or fails the test.
//
// REQUIRES: x86_64
// RUN: %unprobed -fno-builtin %s -o %t && %under %t.d user-interrupts
// RUN: env NUDGE_MECHANISM=signals %t
// RUN: cd %t.d && env NUDGE_MECHANISM=user-interrupts LD_PRELOAD=./emulator.so %t
// TIDY: -D_GNU_SOURCE

#include "../task/Inputs/tasks.h"
#include <link.h>
#include <pthread.h>
#include <signal.h>

enum { TURNS = 10, BYTES = 32 << 20 };

static volatile unsigned turns;
static bool stop;

static void take_turns(void *arg) {
  (void)arg;
  for (; !is_set(&stop); nudge_yield())
    turns++;
}

static void await_turn(void) {
  for (unsigned from = turns; turns == from;)
    ;
}

static NOINLINE void expect_no_turn(void) {
  unsigned from = turns;
  for (uint64_t end = nudge_deadline(5 * MS); nudge_now() < end;)
    work(1000);
  EXPECT(turns == from);
}

static int in_loader(struct dl_phdr_info *module, size_t size, void *arg) {
  (void)module, (void)size, (void)arg;
  expect_no_turn();
  return 1;
}

static ssize_t in_stream(void *cookie, const char *bytes, size_t count) {
  (void)cookie, (void)bytes;
  expect_no_turn();
  return (ssize_t)count;
}

static void in_handler(int number) {
  (void)number;
  expect_no_turn();
}

static int in_sort(const void *a, const void *b) {
  await_turn();
  return *(const int *)a - *(const int *)b;
}

static int sort_in_loader(const void *a, const void *b) {
  (void)a, (void)b;
  expect_no_turn();
  return 0;
}

static int in_loader_then_sort(struct dl_phdr_info *module, size_t size, void *arg) {
  (void)module, (void)size, (void)arg;
  qsort((int[]){2, 1}, 2, sizeof(int), sort_in_loader);
  return 1;
}

static void callbacks(void) {
  dl_iterate_phdr(in_loader, NULL);
  dl_iterate_phdr(in_loader_then_sort, NULL);
  FILE *stream = fopencookie(NULL, "w", (cookie_io_functions_t){.write = in_stream});
  EXPECT(stream && fputs("text", stream) >= 0 && fclose(stream) == 0);
  EXPECT(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = in_handler}, NULL) == 0);
  EXPECT(tgkill(getpid(), gettid(), SIGUSR1) == 0);

  static pthread_once_t once = PTHREAD_ONCE_INIT;
  EXPECT(pthread_once(&once, await_turn) == 0);
  qsort((int[]){2, 1}, 2, sizeof(int), in_sort);
}

/* A pointer to a function of libc's looks like a call from there, and is not one. */
static NOINLINE void pointer_on_stack(void) {
  void (*volatile function)(void *) = free;
  await_turn();
  function(NULL);
}

static char *buffer;

/* It is in libc for all but nanoseconds, so an interrupt has to wait for the return. */
static void fill_for_ever(void *arg) {
  (void)arg;
  for (int byte = 0; !is_set(&stop); byte++)
    EXPECT(memset(buffer, byte, BYTES) == buffer);
}

static void long_calls(void) {
  buffer = calloc(1, BYTES);
  EXPECT(buffer);
  nudge_task *filler = spawn(fill_for_ever, NULL);
  for (int i = 0; i < TURNS; i++) {
    nudge_sleep(100 * US);
    nudge_disable(0);
    EXPECT(buffer[0] == buffer[BYTES / 2] && buffer[0] == buffer[BYTES - 1]);
    nudge_enable(0);
  }
  set_flag(&stop);
  join(filler);
  free(buffer);
}

static FILE *shared;

static void allocate_and_print(void *number) {
  for (uint64_t i = 0; nudge_read_counters().preemptions < 200; i++) {
    char *text = malloc(2000 + (i % 3000));
    EXPECT(text && snprintf(text, 100, "%f", (double)i) > 0 && strtod(text, NULL) == (double)i);
    EXPECT(fprintf(shared, "%p %s\n", number, text) > 0);
    free(text);
  }
}

static void first(void *arg) {
  (void)arg;
  shared = fopen("/dev/null", "w");
  EXPECT(shared);
  run_all(allocate_and_print, 4);
  EXPECT(fclose(shared) == 0);

  nudge_task *other = spawn(take_turns, NULL);
  await_turn();
  callbacks();
  pointer_on_stack();
  long_calls();
  join(other);
}

int main(void) {
  run_with((nudge_config){.workers = 1, .quantum_ns = 20 * US, .no_takeover = true}, first);
}
