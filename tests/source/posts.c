// Vectors and rings, fed by threads, processes and signal handlers, to a thread that spins or sleeps.
//
// RUN: nudge-cc -O2 %s -o %t && %backends %t
// RUN: %if cross %{ %cross-cc -O2 %s -o %t && %cross-run %t %}

#include "Inputs/sources.h"
#include <signal.h>
#include <sys/mman.h>

enum { ITEMS = 3000, SLOTS = 64, ROUNDS = 200 };

static nudge_port *port;
static bool sleeps;

static void until(counter *self, unsigned calls) {
  while (self->calls < calls)
    EXPECT(!sleeps || nudge_wait(NUDGE_FOREVER) == 0);
}

static void every_vector_is_latched(void) {
  static counter counters[NUDGE_VECTORS];
  int ids[NUDGE_VECTORS];
  for (unsigned vector = 0; vector < NUDGE_VECTORS; vector++)
    EXPECT(nudge_post(port, vector) == 0 && nudge_post(port, vector) == 0);
  for (unsigned vector = 0; vector < NUDGE_VECTORS; vector++) {
    ids[vector] = nudge_on_vector(vector, 0, count, &counters[vector]);
    EXPECT(ids[vector] > 0 && nudge_on_vector(vector, 0, count, NULL) == -EEXIST);
    spin_until(&counters[vector], 1);
  }
  settle();
  for (unsigned vector = 0; vector < NUDGE_VECTORS; vector++)
    EXPECT(counters[vector].calls == 1 && nudge_cancel(ids[vector]) == 0);
}

static _Atomic(nudge_port *) partner;

/* Each post waits for an answer, so a single lost wake would hang both sides. */
static void *answer(void *arg) {
  counter asked = {0};
  EXPECT(nudge_on_vector(1, 0, count, &asked) > 0);
  partner = own_port();
  EXPECT(nudge_post(port, 2) == 0);
  for (unsigned round = 1; round <= ROUNDS; round++) {
    while (asked.calls < round)
      EXPECT(nudge_wait(NUDGE_FOREVER) == 0);
    EXPECT(nudge_post(port, 2) == 0);
  }
  return arg;
}

static void threads_take_turns(void) {
  counter answered = {0};
  int id = nudge_on_vector(2, 0, count, &answered);
  pthread_t thread = start_thread(answer, NULL);
  for (unsigned round = 1; round <= ROUNDS; round++) {
    until(&answered, round);
    int result = nudge_post(partner, 1);
    EXPECT(result == 0 || round == ROUNDS);
  }
  until(&answered, ROUNDS + 1);
  EXPECT(pthread_join(thread, NULL) == 0 && nudge_post(partner, 1) == -ESRCH);
  nudge_port_close(partner);
  EXPECT(answered.calls == ROUNDS + 1 && nudge_cancel(id) == 0);
}

struct ring {
  _Atomic uint32_t head, tail;
  uint32_t items[SLOTS];
  counter taken;
};

/* It takes one item a call, so the rest must bring it back. */
static void take_one(void *arg) {
  struct ring *ring = arg;
  EXPECT(ring->head != ring->tail && ring->items[ring->tail % SLOTS] == ring->taken.calls);
  ring->tail++;
  count(&ring->taken);
}

static void produce(struct ring *ring, int exported) {
  nudge_port *consumer;
  EXPECT(nudge_port_import(exported, &consumer) == 0);
  for (uint32_t item = 0; item < ITEMS; item++) {
    while (ring->head - ring->tail == SLOTS)
      usleep(50);
    ring->items[ring->head % SLOTS] = item;
    ring->head++;
    nudge_port_wake(consumer);
  }
  EXPECT(nudge_post(consumer, 63) == 0);
}

static void process_fills_a_ring(void) {
  struct ring *ring =
      mmap(NULL, sizeof *ring, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  ring->head = ring->tail = UINT32_MAX - 100; /* The indices wrap. */
  int exported = nudge_port_export();
  EXPECT(exported >= 0 && fcntl(exported, F_GETFD) == FD_CLOEXEC);
  pid_t child = fork();
  if (child == 0) {
    produce(ring, exported);
    _exit(0);
  }
  counter finished = {0};
  int ids[] = {nudge_on_ring((uint32_t *)&ring->head, (uint32_t *)&ring->tail, 0, take_one, ring),
               nudge_on_vector(63, 0, count, &finished)};
  until(&ring->taken, ITEMS);
  until(&finished, 1);
  reap(child);

  /* The descriptor serves any number of importers. */
  nudge_port *again;
  EXPECT(nudge_port_import(exported, &again) == 0 && close(exported) == 0);
  EXPECT(nudge_post(again, 63) == 0);
  until(&finished, 2);
  nudge_port_close(again);
  EXPECT(nudge_cancel(ids[0]) == 0 && nudge_cancel(ids[1]) == 0);
}

static void head_without_a_tail(void) {
  static volatile uint32_t head = 5;
  counter changes = {0};
  int id = nudge_on_ring(&head, NULL, 0, count, &changes);
  EXPECT(!interrupted(&changes));
  head = 8;
  spin_until(&changes, 1);
  EXPECT(!interrupted(&changes) && changes.calls == 1 && nudge_cancel(id) == 0);
}

static void post_from_signal(int number) {
  nudge_post(port, number); // NOLINT(bugprone-signal-handler): it is safe there.
}

static void signal_posts(void) {
  counter posts = {0};
  int id = nudge_on_vector(SIGALRM, 0, count, &posts);
  signal(SIGALRM, post_from_signal);
  ualarm(2000, 0);
  until(&posts, 1);
  EXPECT(nudge_cancel(id) == 0);
}

int main(void) {
  port = own_port();
  every_vector_is_latched();
  head_without_a_tail();
  for (int i = 0; i < 2; i++, sleeps = true) {
    threads_take_turns();
    process_fills_a_ring();
    signal_posts();
  }
}
