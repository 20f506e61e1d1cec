// One check serves every kind of source, by priority and then by age.
//
// RUN: nudge-cc -O2 %s -o %t && %backends %t
// RUN: %if cross %{ %cross-cc -O2 %s -o %t && %cross-run %t %}

#include "Inputs/sources.h"
#include <limits.h>

static char order[NUDGE_VECTORS + 1];
static volatile unsigned length;
static struct pair pair;
static volatile uint32_t head;
static nudge_port *port;
static int victim;

static void record(void *name) {
  order[length] = (char)(uintptr_t)name;
  length = length + 1;
}

static void record_fd(void *name, int ready) {
  EXPECT(ready == POLLIN);
  drain(pair.near);
  record(name);
}

static void raise_all(const char *expected) {
  nudge_disable(0);
  length = 0;
  memset(order, 0, sizeof order);
  put(pair.far);
  head = head + 1;
  for (unsigned vector = 0; vector < NUDGE_VECTORS; vector++)
    EXPECT(nudge_post(port, vector) == 0);
  nudge_enable(0);
  settle();
  EXPECT(strcmp(order, expected) == 0);
}

static void cancel_victim(void *name) {
  nudge_cancel(victim);
  record(name);
}

static void hold_all(void *name) {
  record(name);
  nudge_disable(0);
}

static int on_vector(int priority, void (*handler)(void *), char name) {
  static unsigned next;
  int id = nudge_on_vector(next++, priority, handler, (void *)(uintptr_t)name);
  EXPECT(id > 0);
  return id;
}

enum { MANY = 200 };

static int many_ids[MANY];
static volatile int left = MANY;

static void expect_turn(void *priority, int ready) {
  left = left - 1;
  EXPECT(ready == POLLIN && (intptr_t)priority == left && nudge_cancel(many_ids[left]) == 0);
}

/* They are more than the kernel reports at one call. */
static void many_keep_their_order(void) {
  struct pair pipes[MANY];
  for (intptr_t i = 0; i < MANY; i++) {
    pipes[i] = pipe_pair(0);
    many_ids[i] = nudge_on_fd(pipes[i].near, POLLIN, (int)i, expect_turn, (void *)i);
  }
  settle();
  nudge_disable(0);
  for (int i = 0; i < MANY; i++)
    put(pipes[i].far);
  nudge_enable(0);
  while (left)
    ;
}

int main(void) {
  many_keep_their_order();
  pair = socket_pair(SOCK_NONBLOCK);
  port = own_port();
  on_vector(INT_MIN, record, 'f');
  victim = nudge_on_ring(&head, NULL, 0, record, (void *)'c');
  on_vector(INT_MAX, record, 'a');
  int fd_id = nudge_on_fd(pair.near, POLLIN, 0, record_fd, (void *)'d');
  on_vector(-1, record, 'e');
  on_vector(7, record, 'b');
  raise_all("abcdef");

  nudge_disable(fd_id);
  raise_all("abcef");
  nudge_enable(fd_id);
  EXPECT(strcmp(order, "abcefd") == 0);

  /* A source that is due is not called once an earlier handler has cancelled it. */
  nudge_disable(0);
  int id = on_vector(3, cancel_victim, 'X');
  nudge_enable(0);
  raise_all("abXdef");
  EXPECT(nudge_cancel(id) == 0);

  nudge_disable(0);
  on_vector(3, hold_all, 'H');
  nudge_enable(0);
  settle();
  nudge_enable(0);
  raise_all("abH");
  nudge_enable(0);
  settle();
  EXPECT(strcmp(order, "abHdef") == 0);
}
