/*
 * Usage: delegation WAY MILLISECONDS CORE
 * Two cores add to one counter. Prints the additions a second of the given core, and of the other.
 */
#define _GNU_SOURCE
#include "../../examples/victim.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

enum { INTERVAL_NS = 500 };

static _Alignas(128) uint64_t counter;
static _Alignas(128) pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static _Alignas(128) pthread_spinlock_t spinlock;
static _Alignas(128) struct mcs_node *_Atomic mcs_tail;
static _Alignas(128) _Atomic enum { WAITING, READY, RUNNING, STOPPED } stage;
static nudge_delegation *delegation;

struct mcs_node {
  _Alignas(128) struct mcs_node *_Atomic next;
  _Atomic bool waits;
};

static bool running(void) {
  return atomic_load_explicit(&stage, memory_order_relaxed) == RUNNING;
}

static uint64_t fetch_and_add(void *arg) {
  (void)arg;
  return counter++;
}

/* Each way adds until it is stopped, and returns how often it did. */
static uint64_t by_delegating(void) {
  nudge_client *client;
  check(nudge_client_open(delegation, &client), "nudge_client_open");
  uint64_t count = 0;
  for (; running(); count++)
    nudge_delegate(client, fetch_and_add, NULL);
  return count;
}

static uint64_t as_designated_server(void) {
  check(nudge_delegation_serve(delegation, INTERVAL_NS), "nudge_delegation_serve");
  return by_delegating();
}

/* Its handler is disabled, so that the loop does nothing else. */
static uint64_t as_dedicated_server(void) {
  nudge_disable(check(nudge_delegation_serve(delegation, INTERVAL_NS), "nudge_delegation_serve"));
  while (running())
    nudge_delegation_poll(delegation);
  return 0;
}

static uint64_t with_mutex(void) {
  uint64_t count = 0;
  for (; running(); count++) {
    pthread_mutex_lock(&mutex);
    counter++;
    pthread_mutex_unlock(&mutex);
  }
  return count;
}

static uint64_t with_spinlock(void) {
  uint64_t count = 0;
  for (; running(); count++) {
    pthread_spin_lock(&spinlock);
    counter++;
    pthread_spin_unlock(&spinlock);
  }
  return count;
}

static void mcs_lock(struct mcs_node *node) {
  atomic_store_explicit(&node->next, NULL, memory_order_relaxed);
  atomic_store_explicit(&node->waits, true, memory_order_relaxed);
  struct mcs_node *before = atomic_exchange(&mcs_tail, node);
  if (!before)
    return;
  atomic_store_explicit(&before->next, node, memory_order_release);
  while (node->waits)
    ;
}

static void mcs_unlock(struct mcs_node *node) {
  struct mcs_node *last = node;
  if (!node->next && atomic_compare_exchange_strong(&mcs_tail, &last, NULL))
    return;
  while (!node->next)
    ;
  atomic_store_explicit(&node->next->waits, false, memory_order_release);
}

static uint64_t with_mcs_lock(void) {
  static _Thread_local struct mcs_node node;
  uint64_t count = 0;
  for (; running(); count++) {
    mcs_lock(&node);
    counter++;
    mcs_unlock(&node);
  }
  return count;
}

static uint64_t atomically(void) {
  uint64_t count = 0;
  for (; running(); count++)
    __atomic_fetch_add(&counter, 1, __ATOMIC_SEQ_CST);
  return count;
}

struct side {
  uint64_t (*run)(void);
  int core;
  uint64_t count;
};

static const struct way {
  const char *name;
  uint64_t (*own)(void), (*other)(void);
} ways[] = {{"designated", as_designated_server, by_delegating},
            {"dedicated", as_dedicated_server, by_delegating},
            {"mutex", with_mutex, with_mutex},
            {"spinlock", with_spinlock, with_spinlock},
            {"mcs", with_mcs_lock, with_mcs_lock},
            {"atomic", atomically, atomically}};

static void *run_side(void *arg) {
  struct side *side = arg;
  move_to(side->core);
  for (stage++; stage < RUNNING;)
    ;
  side->count = side->run();
  return NULL;
}

int main(int argc, char **argv) {
  const struct way *way = NULL;
  for (size_t i = 0; argc == 4 && i < sizeof ways / sizeof *ways; i++)
    way = strcmp(argv[1], ways[i].name) == 0 ? &ways[i] : way;
  if (!way)
    errx(2, "usage: delegation WAY MILLISECONDS CORE");
  uint64_t ns = (uint64_t)(number(argv[2], 1, 60000, "MILLISECONDS") * MS);
  struct cores cores = choose_cores((int)number(argv[3], 0, CPU_SETSIZE - 1, "CORE"));
  check(nudge_delegation_create(&delegation), "nudge_delegation_create");
  pthread_spin_init(&spinlock, PTHREAD_PROCESS_PRIVATE);

  struct side sides[] = {{way->own, cores.own, 0}, {way->other, cores.other, 0}};
  pthread_t threads[2];
  uint64_t begun = nudge_now();
  for (int i = 0; i < 2; i++)
    check(-pthread_create(&threads[i], NULL, run_side, &sides[i]), "pthread_create");
  do
    nudge_sleep(ns);
  while (!running());
  stage = STOPPED;
  double seconds = (double)(nudge_now() - begun) / 1e9;
  for (int i = 0; i < 2; i++)
    pthread_join(threads[i], NULL);
  if (counter != sides[0].count + sides[1].count)
    errx(1, "%s lost additions", way->name);
  printf("%.0f %.0f\n", (double)sides[0].count / seconds, (double)sides[1].count / seconds);
  return 0;
}
