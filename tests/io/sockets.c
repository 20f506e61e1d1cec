// Connections, datagrams and messages.
//
// RUN: nudge-cc -O2 %s -o %t && %backends %t
// RUN: nudge-cc -O1 -fsanitize=address %s -o %t && %t
// RUN: %if cross %{ %cross-cc -O2 %s -o %t && %cross-run %t %}

#include "Inputs/io.h"
#include <sys/un.h>

enum { CLIENTS = 40, ROUNDS = 50, SIZE = 1 << 20 };

static char *pattern;

static void echo(void *arg) {
  int fd = (int)(intptr_t)arg;
  char buffer[256];
  for (ssize_t size; (size = nudge_read(fd, buffer, sizeof buffer, NEVER));)
    EXPECT(size > 0 && nudge_write(fd, buffer, size, NEVER) == size);
  EXPECT(nudge_close(fd) == 0);
}

static void accept_all(void *listener) {
  for (;;) {
    struct sockaddr_in peer = {0};
    int fd = nudge_accept(((struct endpoint *)listener)->fd, (struct sockaddr *)&peer,
                          &(socklen_t){sizeof peer}, NEVER);
    if (fd == -EINVAL) /* The listener was shut down. */
      return;
    EXPECT(fd >= 0 && peer.sin_family == AF_INET && fcntl(fd, F_GETFD) == FD_CLOEXEC);
    nudge_detach(spawn(echo, (void *)(intptr_t)fd));
  }
}

static void client(void *listener) {
  int fd = dial(listener);
  EXPECT(!(fcntl(fd, F_GETFL) & O_NONBLOCK));
  for (size_t round = 1; round <= ROUNDS; round++) {
    EXPECT(nudge_write(fd, pattern + fd, round, NEVER) == (ssize_t)round);
    expect_bytes(fd, pattern + fd, round);
  }
  EXPECT(nudge_close(fd) == 0);
}

static _Atomic bool served;

static void compute(void *arg) {
  (void)arg;
  while (!served)
    ;
}

static void serves_beside_a_task_that_never_waits(void) {
  struct endpoint listener = listen_on_loopback();
  served = false;
  nudge_task *others[] = {spawn(compute, NULL), spawn(accept_all, &listener),
                          spawn(accept_all, &listener)};
  nudge_task *clients[CLIENTS];
  for (int i = 0; i < CLIENTS; i++)
    clients[i] = spawn(client, &listener);
  for (int i = 0; i < CLIENTS; i++)
    join(clients[i]);
  served = true;
  EXPECT(shutdown(listener.fd, SHUT_RD) == 0);
  for (int i = 0; i < 3; i++)
    join(others[i]);
  EXPECT(nudge_close(listener.fd) == 0);
}

static void failures_reach_the_caller(void) {
  struct endpoint deaf = bind_loopback(SOCK_STREAM);
  int fd = socket(AF_INET, SOCK_STREAM, 0);
  EXPECT(nudge_connect(fd, address_of(&deaf), sizeof deaf.address, NEVER) == -ECONNREFUSED);
  EXPECT(nudge_close(fd) == 0 && nudge_accept(deaf.fd, NULL, NULL, NEVER) == -EINVAL);

  /* Once the queue is full, the listener does not answer. */
  EXPECT(listen(deaf.fd, 0) == 0);
  EXPECT(nudge_accept(deaf.fd, NULL, NULL, nudge_deadline(MS)) == -ETIMEDOUT);
  int first = dial(&deaf);
  EXPECT(nudge_ready(deaf.fd, POLLIN, NEVER) == POLLIN);
  fd = socket(AF_INET, SOCK_STREAM, 0);
  EXPECT(nudge_connect(fd, address_of(&deaf), sizeof deaf.address, nudge_deadline(5 * MS)) ==
         -ETIMEDOUT);
  EXPECT(nudge_close(fd) == 0);

  struct rlimit old = limit_descriptors(0);
  EXPECT(nudge_accept(deaf.fd, NULL, NULL, NEVER) == -EMFILE);
  EXPECT(nudge_open("/dev/null", O_RDONLY, 0) == -EMFILE);
  setrlimit(RLIMIT_NOFILE, &old);

  struct job job = {.fd = nudge_accept(deaf.fd, NULL, NULL, NEVER)};
  nudge_task *reader = spawn(read_once, &job);
  nudge_sleep(MS);
  setsockopt(first, SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, sizeof(struct linger));
  close(first);
  join(reader);
  EXPECT(job.result == -ECONNRESET && nudge_close(job.fd) == 0 && nudge_close(deaf.fd) == 0);
}

static void reset_follows_a_partial_receive(void) {
  struct pair pair = tcp_pair();
  char buffer[8];
  put(pair.far);
  setsockopt(pair.far, SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, sizeof(struct linger));
  close(pair.far);
  EXPECT(nudge_recvfrom(pair.near, buffer, 8, MSG_WAITALL, NULL, NULL, NEVER) == 1);
  EXPECT(nudge_read(pair.near, buffer, 8, NEVER) == -ECONNRESET && nudge_close(pair.near) == 0);
}

static void answer_datagram(void *server) {
  int fd = ((struct endpoint *)server)->fd;
  struct endpoint peer;
  socklen_t size = sizeof peer.address;
  char buffer[16];
  EXPECT(nudge_recvfrom(fd, buffer, 16, MSG_WAITALL, address_of(&peer), &size, NEVER) == 4);
  EXPECT(nudge_sendto(fd, "", 0, 0, address_of(&peer), size, NEVER) == 0);
  EXPECT(nudge_sendto(fd, buffer, 4, 0, address_of(&peer), size, NEVER) == 4);
}

static void datagrams_keep_their_bounds(void) {
  struct endpoint server = bind_loopback(SOCK_DGRAM);
  nudge_task *task = spawn(answer_datagram, &server);
  int fd = socket(AF_INET, SOCK_DGRAM, 0);
  char buffer[16];
  EXPECT(nudge_connect(fd, address_of(&server), sizeof server.address, NEVER) == 0);
  EXPECT(nudge_recvfrom(fd, buffer, 16, MSG_DONTWAIT, NULL, NULL, NEVER) == -ETIMEDOUT);
  EXPECT(nudge_write(fd, "ping", 4, NEVER) == 4 && nudge_read(fd, buffer, 16, NEVER) == 0);
  EXPECT(nudge_read(fd, buffer, 16, NEVER) == 4 && memcmp(buffer, "ping", 4) == 0);
  EXPECT(nudge_write(fd, pattern, SIZE, NEVER) == -EMSGSIZE);
  join(task);
  EXPECT(nudge_close(fd) == 0 && nudge_close(server.fd) == 0);
}

static void send_in_pieces(void *fd) {
  struct iovec pieces[] = {
      {pattern, 7}, {NULL, 0}, {pattern + 7, SIZE - 10}, {pattern + SIZE - 3, 3}};
  struct msghdr message = {.msg_iov = pieces, .msg_iovlen = 4};
  EXPECT(nudge_sendmsg(*(int *)fd, &message, 0, NEVER) == SIZE);
}

/* The far end has stopped sending, which a ring reports to the waiting writer unasked. */
static void messages_arrive_whole(void) {
  struct pair pair = socket_pair(0);
  EXPECT(shutdown(pair.near, SHUT_WR) == 0);
  nudge_task *sender = spawn(send_in_pieces, &pair.far);
  nudge_sleep(2 * MS);
  char *copy = malloc(SIZE);
  struct iovec pieces[] = {{copy, SIZE / 2}, {copy + SIZE / 2, SIZE / 2}};
  struct msghdr message = {.msg_iov = pieces, .msg_iovlen = 2};
  EXPECT(nudge_recvmsg(pair.near, &message, MSG_WAITALL, NEVER) == SIZE);
  EXPECT(memcmp(copy, pattern, SIZE) == 0);
  free(copy);
  join(sender);
  close_pair(pair);
}

static void accept_two_later(void *listener) {
  nudge_sleep(3 * MS);
  for (int i = 0; i < 2; i++)
    EXPECT(nudge_close(nudge_accept(*(int *)listener, NULL, NULL, NEVER)) == 0);
}

/* No readiness tells when a Unix listener has room again. */
static void connects_to_a_full_unix_listener(void) {
  int listener = socket(AF_UNIX, SOCK_STREAM, 0);
  struct sockaddr_un name = {.sun_family = AF_UNIX};
  socklen_t size = sizeof name;
  EXPECT(listener >= 0 && bind(listener, (struct sockaddr *)&name, sizeof name.sun_family) == 0);
  EXPECT(getsockname(listener, (struct sockaddr *)&name, &size) == 0 && listen(listener, 0) == 0);
  nudge_task *acceptor = spawn(accept_two_later, &listener);
  for (int i = 0; i < 2; i++) {
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    EXPECT(nudge_connect(fd, (struct sockaddr *)&name, size, NEVER) == 0 && nudge_close(fd) == 0);
  }
  join(acceptor);
  EXPECT(nudge_close(listener) == 0);
}

/* A queued error keeps a socket ready although there is nothing to read. */
static void queued_error_causes_no_spin(void) {
  struct endpoint deaf = bind_loopback(SOCK_DGRAM), own = bind_loopback(SOCK_DGRAM);
  char byte = 0;
  /* Being connected to itself, it refuses what others send. */
  EXPECT(connect(deaf.fd, address_of(&deaf), sizeof deaf.address) == 0);
  EXPECT(setsockopt(own.fd, IPPROTO_IP, IP_RECVERR, &(int){1}, sizeof(int)) == 0);
  EXPECT(nudge_sendto(own.fd, &byte, 1, 0, address_of(&deaf), sizeof deaf.address, NEVER) == 1);
  EXPECT(nudge_read(own.fd, &byte, 1, NEVER) == -ECONNREFUSED);
  uint64_t switches = nudge_read_counters().switches;
  EXPECT(nudge_read(own.fd, &byte, 1, nudge_deadline(20 * MS)) == -ETIMEDOUT);
  EXPECT(nudge_read_counters().switches - switches < 200);
  EXPECT(nudge_recvfrom(own.fd, &byte, 1, MSG_ERRQUEUE, NULL, NULL, NEVER) == 1);
  EXPECT(nudge_close(own.fd) == 0 && nudge_close(deaf.fd) == 0);
}

static void test(void *arg) {
  (void)arg;
  failures_reach_the_caller();
  reset_follows_a_partial_receive();
  datagrams_keep_their_bounds();
  queued_error_causes_no_spin();
  messages_arrive_whole();
  connects_to_a_full_unix_listener();
  serves_beside_a_task_that_never_waits();
}

int main(void) {
  pattern = make_pattern(SIZE);
  int before = count_entries("/proc/self/fd");
  run_on_one_worker_and_three(test, NULL);
  EXPECT(count_entries("/proc/self/fd") == before);
}
