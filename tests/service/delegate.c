// Delegated calls exclude one another: with a server that computes, blocks, changes or is missing.
// RUN: nudge-cc -O2 %s -o %t && %t && env NUDGE_STRESS=1 %t
// RUN: not --crash %t nested 2>&1 | grep 'a delegated call made another'

#include "Inputs/service.h"

enum { THREADS = 3, ROUNDS = 20000 };

static nudge_delegation *delegation;
static volatile uint64_t total;
static _Atomic uint64_t sum_of_results;
static _Atomic int finished;

static uint64_t fetch_and_add(void *arg) {
  uint64_t old = total;
  work(4);
  total = old + (uintptr_t)arg;
  return old;
}

static uint64_t runner(void *arg) {
  (void)arg;
  return (uint64_t)pthread_self();
}

static nudge_client *open_client(void) {
  nudge_client *client;
  EXPECT(nudge_client_open(delegation, &client) == 0);
  return client;
}

/* With an argument, it also takes over as the server now and then, and may end as one. */
static void add_many(void *serves) {
  nudge_client *client = open_client();
  uint64_t sum = 0;
  for (int i = 0, id = 0; i < ROUNDS; i++) {
    if (serves && i % 1000 == 0)
      id = id > 0 ? nudge_cancel(id) : nudge_delegation_serve(delegation, 500);
    EXPECT(id >= 0 || id == -EBUSY);
    sum += nudge_delegate(client, fetch_and_add, (void *)1);
  }
  nudge_client_close(client);
  sum_of_results += sum;
  finished++;
}

static void *add_as_thread(void *serves) {
  add_many(serves);
  return NULL;
}

/* Each value was returned once. */
static void expect_adders(uint64_t adders) {
  EXPECT(total == adders * ROUNDS && sum_of_results == total * (total - 1) / 2);
  total = sum_of_results = 0;
  finished = 0;
}

static void race(void *serves, bool joins_in) {
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++)
    threads[i] = start_thread(add_as_thread, serves);
  if (joins_in)
    add_many(NULL);
  for (int i = 0; i < THREADS; i++)
    pthread_join(threads[i], NULL);
  expect_adders(THREADS + joins_in);
}

static void race_as_tasks(void *arg) {
  nudge_task *tasks[THREADS];
  for (int i = 0; i < THREADS; i++)
    tasks[i] = nudge_spawn(add_many, arg);
  for (int i = 0; i < THREADS; i++)
    EXPECT(nudge_join(tasks[i]) == 0);
}

static void *call_until_served_by(void *server) {
  nudge_client *client = open_client();
  EXPECT(nudge_delegation_poll(delegation) == -EPERM);
  while (nudge_delegate(client, runner, NULL) != (uint64_t)server)
    ;
  nudge_client_close(client);
  finished = 1;
  return NULL;
}

static uint64_t nest(void *client) {
  return nudge_delegate(client, runner, NULL);
}

int main(int argc, char **argv) {
  (void)argv;
  EXPECT(nudge_delegation_create(&delegation) == 0);
  EXPECT(nudge_delegation_serve(delegation, 0) == -EINVAL);
  int id = nudge_delegation_serve(delegation, 500);
  EXPECT(id > 0 && nudge_delegation_serve(delegation, 500) == -EBUSY);
  EXPECT(nudge_delegation_destroy(delegation) == -EBUSY);
  if (argc > 1)
    nudge_delegate(open_client(), nest, open_client());
  race(NULL, true);
  race(NULL, false);

  /* Calls do reach the server. The interval makes the client patient enough for a busy machine. */
  EXPECT(nudge_cancel(id) == 0);
  id = nudge_delegation_serve(delegation, 20 * MS);
  pthread_t thread = start_thread(call_until_served_by, (void *)pthread_self());
  while (!finished)
    ;
  pthread_join(thread, NULL);
  finished = 0;
  EXPECT(nudge_cancel(id) == 0);

  race(NULL, true);
  race(&id, false);
  EXPECT(nudge_run(&(nudge_config){.workers = 2}, race_as_tasks, &id) == 0);
  expect_adders(THREADS);

  nudge_client *client = open_client();
  EXPECT(nudge_delegation_destroy(delegation) == -EBUSY);
  nudge_client_close(client);
  EXPECT(nudge_delegation_destroy(delegation) == 0);
  return 0;
}
