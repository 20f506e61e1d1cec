// The ways in which the load generator's requests reach a server on loopback.
#pragma once

#include "../runtimes/request.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <deque>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <span>
#include <string>
#include <sys/epoll.h>
#include <vector>

inline int connectTo(int type, uint16_t port) {
  const int socket = ::socket(AF_INET, type, 0);
  sockaddr_in server{};
  server.sin_family = AF_INET;
  server.sin_port = htons(port);
  server.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  if (socket < 0 || connect(socket, reinterpret_cast<sockaddr *>(&server), sizeof server) < 0)
    fail("connect", errno);
  const int on = 1;
  if (type == SOCK_STREAM)
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  return socket;
}

inline void sendOn(int socket, const void *bytes, size_t size) {
  if (send(socket, bytes, size, MSG_NOSIGNAL) < 0)
    fail("send", errno);
}

class Transport {
public:
  virtual ~Transport() = default;
  virtual void send(const Request &request) = 0;
  // Returns the replies that have come, without waiting.
  virtual std::span<const Request> receive() = 0;

protected:
  static constexpr size_t batch = 64;
  std::array<Request, batch> replies{};
};

// Each request is a datagram.
class Udp final : public Transport {
public:
  explicit Udp(uint16_t port) : socket(connectTo(SOCK_DGRAM, port)) {
    const int bufferBytes = 4 << 20;
    setsockopt(socket, SOL_SOCKET, SO_RCVBUF, &bufferBytes, sizeof bufferBytes);
    for (size_t i = 0; i < batch; i++) {
      vectors[i] = {&replies[i], sizeof(Request)};
      headers[i].msg_hdr.msg_iov = &vectors[i];
      headers[i].msg_hdr.msg_iovlen = 1;
    }
  }

  void send(const Request &request) override { sendOn(socket, &request, sizeof request); }

  std::span<const Request> receive() override {
    const int count = recvmmsg(socket, headers.data(), headers.size(), MSG_DONTWAIT, nullptr);
    if (count < 0 && errno != EAGAIN)
      fail("recvmmsg", errno);
    return std::span(replies).first(std::max(count, 0));
  }

private:
  int socket;
  std::array<iovec, batch> vectors{};
  std::array<mmsghdr, batch> headers{};
};

// Each request is GET /ID/AMOUNT, on a keep-alive connection that has no other outstanding. If
// there is none, the request waits for one. The reply comes in one piece, and its body is the
// result.
class Http final : public Transport {
public:
  explicit Http(uint16_t port) : poller(epoll_create1(0)) {
    for (Connection &connection : connections) {
      connection.socket = connectTo(SOCK_STREAM, port);
      // A reset leaves no port in TIME_WAIT, so that runs can follow each other.
      const linger reset{.l_onoff = 1, .l_linger = 0};
      setsockopt(connection.socket, SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
      epoll_event event{.events = EPOLLIN, .data = {.ptr = &connection}};
      if (epoll_ctl(poller, EPOLL_CTL_ADD, connection.socket, &event) < 0)
        fail("epoll_ctl", errno);
      // This has the server set the connection up before the run.
      ask(connection, {.id = 0, .amount = 1, .result = 0});
      finish(connection);
    }
  }

  void send(const Request &request) override {
    if (idle.empty()) {
      backlog.push_back(request);
    } else {
      ask(*idle.back(), request);
      idle.pop_back();
    }
  }

  std::span<const Request> receive() override {
    std::array<epoll_event, batch> events;
    const int count = std::max(epoll_wait(poller, events.data(), batch, 0), 0);
    for (int i = 0; i < count; i++)
      replies[i] = finish(*static_cast<Connection *>(events[i].data.ptr));
    for (; !backlog.empty() && !idle.empty(); backlog.pop_front())
      send(backlog.front());
    return std::span(replies).first(count);
  }

private:
  struct Connection {
    int socket;
    Request request;
  };

  static void ask(Connection &connection, const Request &request) {
    connection.request = request;
    const std::string text = "GET /" + std::to_string(request.id) + "/" +
                             std::to_string(request.amount) +
                             " HTTP/1.1\r\nHost: localhost\r\n\r\n";
    sendOn(connection.socket, text.data(), text.size());
  }

  Request finish(Connection &connection) {
    std::array<char, 512> buffer;
    const ssize_t size = recv(connection.socket, buffer.data(), buffer.size(), 0);
    if (size <= 0)
      fail("recv", size < 0 ? errno : ECONNRESET);
    const std::string_view text(buffer.data(), size);
    Request reply = connection.request;
    const char *body = &text.back();
    if (const size_t headEnd = text.find("\r\n\r\n"); headEnd != std::string_view::npos)
      body = text.data() + headEnd + 4;
    if (!text.starts_with("HTTP/1.1 200 ") || !text.ends_with('\n') ||
        std::from_chars(body, text.data() + size, reply.result).ec != std::errc())
      fail("a reply is wrong", EBADMSG);
    idle.push_back(&connection);
    return reply;
  }

  int poller;
  std::array<Connection, 256> connections{};
  std::vector<Connection *> idle;
  std::deque<Request> backlog;
};
