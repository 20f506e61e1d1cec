// Kernel threads: a pool that blocks on the socket, or a thread for each connection.
#include "jobs.h"

#include <condition_variable>
#include <netinet/in.h>
#include <thread>

namespace {

uint64_t poolSize;

void answerRequests(int socket) {
  for (;;) {
    Request request;
    sockaddr_in client;
    socklen_t size = sizeof client;
    auto *address = reinterpret_cast<sockaddr *>(&client);
    if (recvfrom(socket, &request, sizeof request, 0, address, &size) < 0)
      fail("recvfrom", errno);
    request.result = serve(request);
    sendto(socket, &request, sizeof request, 0, address, size);
  }
}

void echo(int connection) {
  char buffer[echoBufferBytes];
  for (ssize_t size; (size = recv(connection, buffer, sizeof buffer, 0)) > 0;)
    if (send(connection, buffer, size, MSG_NOSIGNAL) != size)
      break;
  close(connection);
}

struct Threads {
  using Task = std::thread;
  using Mutex = std::mutex;
  using Condition = std::condition_variable;

  static void yield() { std::this_thread::yield(); }

  static void serveRequests(int socket) {
    for (uint64_t others = 1; others < poolSize; others++)
      std::thread(answerRequests, socket).detach();
    answerRequests(socket);
  }

  static void serveEcho(int listener) {
    for (int connection; (connection = accept(listener, nullptr, nullptr)) >= 0;)
      std::thread(echo, connection).detach();
    fail("accept", errno);
  }
};

} // namespace

int main(int argc, char **argv) {
  const Arguments arguments(argc, argv);
  poolSize = arguments.count;
  openService();
  return Jobs<Threads>::run(arguments.job, arguments.count);
}
