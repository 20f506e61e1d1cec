// Each kind of sign, steering, and the ends of feeds, attachments, threads and processes.
// RUN: nudge-cc -O2 %s -o %t && %backends %t

#include "Inputs/service.h"

static int serve_bytes(void *arg, unsigned most) {
  struct reader *reader = arg;
  char bytes[64];
  ssize_t got = read(reader->fd, bytes, most < sizeof bytes ? most : sizeof bytes);
  if (got > 0)
    reader->calls.calls = reader->calls.calls + (unsigned)got;
  reader->ready = got == 0;
  return got > 0 ? (int)got : got == 0 ? -1 : 0;
}

static void serves_each_sign(nudge_place place) {
  int descriptors = count_entries("/proc/self/fd");
  struct pair pipe = pipe_pair(O_NONBLOCK);
  struct reader reader = {.fd = pipe.near};
  struct queue posted = {0}, polled = {0};
  nudge_service *service = make_service((nudge_policy){.cap = 0.5, .place = place});
  const nudge_feed feeds[] = {{serve_bytes, &reader, .fd = pipe.near, .events = POLLIN},
                              {serve_queue, &posted, .vectors = 5},
                              {serve_queue, &polled, .poll_ns = 100 * US}};
  for (int i = 0; i < 3; i++)
    EXPECT(nudge_service_add(service, &feeds[i]) == 0);
  int id = attach(service);
  nudge_port *port = own_port();
  for (unsigned round = 1; round <= 20; round++) {
    put(pipe.far);
    while (reader.calls.calls != round)
      EXPECT(nudge_wait(NUDGE_FOREVER) == 0);
    posted.head = posted.head + 300;
    EXPECT(nudge_post(port, round % 2 * 2) == 0);
    sleep_until_empty(&posted);
    polled.head = round;
    sleep_until_empty(&polled);
  }

  /* A feed that has ended is not called again, though its descriptor stays ready. */
  close(pipe.far);
  while (!reader.ready)
    EXPECT(nudge_wait(NUDGE_FOREVER) == 0);
  reader.ready = false;
  polled.head = polled.head + 1;
  sleep_until_empty(&polled);
  settle();
  EXPECT(!reader.ready);

  finish(service, id);
  nudge_port_close(port);
  close(pipe.near);
  EXPECT(count_entries("/proc/self/fd") == descriptors);
}

static void obeys_disable(void) {
  struct queue queue = {0};
  nudge_service *service = make_service((nudge_policy){0});
  add_queue(service, &queue);
  int id = attach(service);
  nudge_disable(id);
  queue.head = 1;
  settle();
  EXPECT(queue.tail == 0 && nudge_wait(MS) == -ETIMEDOUT);
  nudge_enable(id);
  sleep_until_empty(&queue);
  finish(service, id);
}

static nudge_service *shared;
static struct queue flood = {.head = UINT32_MAX, .cost_ns = US};
static int own_id;

/* Ends, still attached, once it has had a turn. */
static void *take_a_turn(void *arg) {
  attach(shared);
  while (!pthread_equal(flood.server, pthread_self()))
    nudge_wait(MS);
  return arg;
}

/* The main thread is attached too, and blocks in the joins. serve_queue() checks the exclusion. */
static void spreads(nudge_policy policy) {
  shared = make_service(policy);
  add_queue(shared, &flood);
  int id = attach(shared);
  pthread_t threads[3];
  for (int i = 0; i < 3; i++)
    threads[i] = start_thread(take_a_turn, NULL);
  for (int i = 0; i < 3; i++)
    pthread_join(threads[i], NULL);
  while (!pthread_equal(flood.server, pthread_self()))
    ;
  finish(shared, id);
}

static int cancel_own(void *arg, unsigned most) {
  EXPECT(nudge_cancel(own_id) == 0 && nudge_service_destroy(shared) == -EBUSY);
  count(arg);
  return (int)(most - 1);
}

static void turn_cancels_itself(void) {
  counter calls = {0};
  shared = make_service((nudge_policy){0});
  EXPECT(nudge_service_add(shared, &(nudge_feed){cancel_own, &calls, .poll_ns = 1000}) == 0);
  nudge_disable(0);
  own_id = attach(shared);
  nudge_enable(0);
  spin_until(&calls, 1);
  EXPECT(!interrupted(&calls) && nudge_service_destroy(shared) == 0);
}

static void child_serves_nothing(nudge_place place) {
  struct queue queue = {0};
  nudge_service *service = make_service((nudge_policy){.place = place});
  add_queue(service, &queue);
  int id = attach(service);
  pid_t child = fork();
  queue.head = 1;
  if (child == 0) {
    settle();
    EXPECT(queue.tail == 0 && nudge_service_attach(service) == -EINVAL);
    EXPECT(nudge_service_destroy(service) == 0);
    _exit(0);
  }
  reap(child);
  sleep_until_empty(&queue);
  finish(service, id);
}

int main(void) {
  nudge_port_close(own_port()); /* The thread keeps its own descriptors. */
  serves_each_sign(NUDGE_IN_HANDLER);
  serves_each_sign(NUDGE_IN_THREAD);
  obeys_disable();
  spreads((nudge_policy){0});
  spreads((nudge_policy){.cap = 0.25});
  turn_cancels_itself();
  child_serves_nothing(NUDGE_IN_HANDLER);
  child_serves_nothing(NUDGE_IN_THREAD);
  return 0;
}
