// nudge: a task for each request or connection.
//
// Usage: nudge JOB COUNT [no-preemption | no-two-queues | no-skipping | QUANTUM_NS]
#include "jobs.h"

#include <memory>
#include <netinet/in.h>
#include <nudge/io.h>
#include <nudge/sync.hpp>

namespace {

nudge_task *spawn(void (*function)(void *), void *argument) {
  nudge_task *task = nudge_spawn(function, argument);
  if (task == nullptr)
    fail("nudge_spawn", errno);
  return task;
}

struct Call {
  int socket;
  Request request;
  sockaddr_in client;
};

void answer(void *argument) {
  const std::unique_ptr<Call> call(static_cast<Call *>(argument));
  call->request.result = serve(call->request);
  nudge_sendto(call->socket, &call->request, sizeof call->request, 0,
               reinterpret_cast<sockaddr *>(&call->client), sizeof call->client, NUDGE_FOREVER);
}

void echo(void *argument) {
  const int connection = static_cast<int>(reinterpret_cast<intptr_t>(argument));
  char buffer[echoBufferBytes];
  for (ssize_t size; (size = nudge_read(connection, buffer, sizeof buffer, NUDGE_FOREVER)) > 0;)
    if (nudge_write(connection, buffer, size, NUDGE_FOREVER) != size)
      break;
  nudge_close(connection);
}

struct Nudge {
  class Task {
  public:
    template <class Body> explicit Task(Body body) {
      if constexpr (std::is_empty_v<Body>)
        task = spawn([](void *) { Body()(); }, nullptr);
      else
        task = spawn([](void *own) { (*std::unique_ptr<Body>(static_cast<Body *>(own)))(); },
                     new Body(body));
    }
    void join() { nudge_join(task); }

  private:
    nudge_task *task;
  };

  using Mutex = nudge::mutex;
  using Condition = nudge::condition_variable;

  static void yield() { nudge_yield(); }

  static void serveRequests(int socket) {
    for (;;) {
      auto *call = new Call{.socket = socket, .request = {}, .client = {}};
      socklen_t size = sizeof call->client;
      const ssize_t status =
          nudge_recvfrom(socket, &call->request, sizeof call->request, 0,
                         reinterpret_cast<sockaddr *>(&call->client), &size, NUDGE_FOREVER);
      if (status < 0)
        fail("nudge_recvfrom", static_cast<int>(-status));
      nudge_detach(spawn(answer, call));
    }
  }

  static void serveEcho(int listener) {
    int connection;
    while ((connection = nudge_accept(listener, nullptr, nullptr, NUDGE_FOREVER)) >= 0)
      nudge_detach(spawn(echo, reinterpret_cast<void *>(static_cast<intptr_t>(connection))));
    fail("nudge_accept", -connection);
  }
};

void first(void *arguments) {
  const auto &[job, count] = *static_cast<Arguments *>(arguments);
  std::exit(Jobs<Nudge>::run(job, count));
}

} // namespace

int main(int argc, char **argv) {
  Arguments arguments(argc, argv);
  const char *setting = argc > 3 ? argv[3] : "";
  nudge_config config{};
  config.no_preemption = std::strcmp(setting, "no-preemption") == 0;
  config.no_two_queues = std::strcmp(setting, "no-two-queues") == 0;
  config.no_skipping = std::strcmp(setting, "no-skipping") == 0;
  config.quantum_ns = std::strtoull(setting, nullptr, 10);
  openService();
  fail("nudge_run", -nudge_run(&config, first, &arguments));
}
