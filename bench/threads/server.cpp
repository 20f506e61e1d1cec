// An ordinary HTTP server, with a thread for each connection. It knows nothing of nudge.
// Its standard input is the listening socket, and it answers GET /ID/AMOUNT.
#include "../runtimes/service.h"

#include <array>
#include <charconv>
#include <string>
#include <sys/socket.h>
#include <thread>
#include <unistd.h>

namespace {

std::string answer(std::string_view head) {
  const std::string_view line = head.substr(0, head.find(" HTTP/"));
  Request request{};
  if (std::from_chars(line.data() + line.rfind('/') + 1, line.data() + line.size(), request.amount)
          .ec != std::errc())
    return "HTTP/1.1 400 Bad Request\r\nContent-Length: 0\r\n\r\n";
  const std::string body = std::to_string(serve(request)) + "\n";
  return "HTTP/1.1 200 OK\r\nContent-Length: " + std::to_string(body.size()) + "\r\n\r\n" + body;
}

void converse(int connection) {
  constexpr std::string_view headEnd = "\r\n\r\n";
  std::string input;
  std::array<char, 4096> buffer;
  for (ssize_t size; (size = read(connection, buffer.data(), buffer.size())) > 0;) {
    input.append(buffer.data(), size);
    for (size_t end; (end = input.find(headEnd)) != std::string::npos;) {
      const std::string reply = answer(input);
      send(connection, reply.data(), reply.size(), MSG_NOSIGNAL);
      input.erase(0, end + headEnd.size());
    }
  }
  close(connection);
}

} // namespace

int main() {
  std::puts("ready");
  std::fflush(stdout);
  for (int connection; (connection = accept(STDIN_FILENO, nullptr, nullptr)) >= 0;)
    std::thread(converse, connection).detach();
  fail("accept", errno);
}
