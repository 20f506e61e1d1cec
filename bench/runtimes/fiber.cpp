// Boost.Fiber: a fiber for each request or connection. The library has no I/O, so the main fiber
// polls for the others, and sleeps in the kernel when none of them is ready.
#include "jobs.h"

#include <boost/fiber/all.hpp>
#include <netinet/in.h>
#include <sys/epoll.h>
#include <thread>

namespace {

namespace fibers = boost::fibers;

// The pool of stacks serves one thread only.
bool pooled = true;

template <class Body> fibers::fiber start(Body body) {
  static fibers::pooled_fixedsize_stack stacks(64 << 10);
  return pooled ? fibers::fiber(std::allocator_arg, stacks, body) : fibers::fiber(body);
}

class Connection {
public:
  Connection(int socket, int poller) : socket(socket) {
    epoll_event event{.events = EPOLLIN | EPOLLET, .data = {.ptr = this}};
    if (epoll_ctl(poller, EPOLL_CTL_ADD, socket, &event) < 0)
      fail("epoll_ctl", errno);
  }

  void wake() {
    readable = true;
    changed.notify_one();
  }

  void echo() {
    char buffer[echoBufferBytes];
    for (;;) {
      wait();
      // NOLINTNEXTLINE(clang-analyzer-unix.BlockInCriticalSection): Boost has released its lock.
      const ssize_t size = recv(socket, buffer, sizeof buffer, MSG_DONTWAIT);
      // A short read has emptied the socket, which saves the call that would say so.
      readable = size == sizeof buffer;
      if (size < 0 && errno == EAGAIN)
        continue;
      if (size <= 0 || send(socket, buffer, size, MSG_NOSIGNAL) != size)
        break;
    }
    close(socket);
  }

private:
  void wait() {
    std::unique_lock lock(mutex);
    changed.wait(lock, [this] { return readable; });
  }

  int socket;
  bool readable = false;
  fibers::mutex mutex;
  fibers::condition_variable changed;
};

struct Fibers {
  struct Task : fibers::fiber {
    template <class Body> explicit Task(Body body) : fibers::fiber(start(body)) {}
  };
  using Mutex = fibers::mutex;
  using Condition = fibers::condition_variable;

  static void yield() { boost::this_fiber::yield(); }

  static void serveRequests(int socket) {
    for (;;) {
      Request request;
      sockaddr_in client;
      socklen_t size = sizeof client;
      if (recvfrom(socket, &request, sizeof request, 0, reinterpret_cast<sockaddr *>(&client),
                   &size) < 0)
        fail("recvfrom", errno);
      start([=]() mutable {
        request.result = serve(request);
        sendto(socket, &request, sizeof request, 0, reinterpret_cast<sockaddr *>(&client), size);
      }).detach();
      yield();
    }
  }

  static void serveEcho(int listener) {
    const int poller = epoll_create1(0);
    epoll_event events[128] = {{.events = EPOLLIN, .data = {.ptr = nullptr}}};
    if (poller < 0 || epoll_ctl(poller, EPOLL_CTL_ADD, listener, events) < 0)
      fail("epoll", errno);
    for (;;) {
      const int count = epoll_wait(poller, events, std::size(events), -1);
      for (int i = 0; i < count; i++) {
        if (auto *connection = static_cast<Connection *>(events[i].data.ptr))
          connection->wake();
        else if (const int socket = accept(listener, nullptr, nullptr); socket >= 0)
          start([=] { Connection(socket, poller).echo(); }).detach();
      }
      yield();
    }
  }
};

// Gives each further core a thread that takes fibers from a common queue.
void shareWork() {
  cpu_set_t cores;
  sched_getaffinity(0, sizeof cores, &cores);
  pooled = false;
  fibers::use_scheduling_algorithm<fibers::algo::shared_work>();
  for (int others = 1; others < CPU_COUNT(&cores); others++)
    std::thread([] {
      fibers::use_scheduling_algorithm<fibers::algo::shared_work>();
      boost::this_fiber::sleep_for(std::chrono::hours(1));
    }).detach();
}

} // namespace

int main(int argc, char **argv) {
  const Arguments arguments(argc, argv);
  openService();
  if (arguments.job == "compute")
    shareWork();
  const int status = Jobs<Fibers>::run(arguments.job, arguments.count);
  std::fflush(stdout);
  std::_Exit(status);
}
