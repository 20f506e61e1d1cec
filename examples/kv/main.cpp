// A key-value server for Redis clients, with a task for each connection. The engine is compiled
// with nudge too, so a long scan is preempted inside it, and other clients' reads go ahead.
#include "commands.h"

#include <arpa/inet.h>
#include <cstring>
#include <err.h>
#include <getopt.h>
#include <netinet/tcp.h>
#include <nudge/nudge.h>
#include <utility>

namespace kv {
namespace {

constexpr size_t flushBytes = 64 << 10;
constexpr uint64_t lingerNs = 1'000'000'000;
constexpr uint64_t retryNs = 10'000'000;

constexpr const char *usage = R"(usage: nudge-kv [OPTION...] FOLDER
Serves the database in FOLDER, which is made if it is missing.
  --bind ADDRESS   an IPv4 address (default: 127.0.0.1). Clients are not authenticated
  --port N         0 takes any free port (default: 6379)
  --workers N      default: one for each core
  --quantum-us N   default: 5
  --no-preemption  commands run to completion
)";

class Connection {
public:
  Connection(Store &store, int socket) : store(store), socket(socket) {}
  Connection(const Connection &) = delete;
  Connection &operator=(const Connection &) = delete;
  ~Connection() { nudge_close(socket); }

  void serve() {
    // Replies wait until the reader runs out of input, so a pipeline is answered in one write.
    Reader reader([this](std::span<char> buffer) {
      return flush() ? std::max<ssize_t>(receive(buffer, NUDGE_FOREVER), 0) : 0;
    });
    try {
      while (const auto command = reader.next()) {
        execute(store, *command, replies);
        if (replies.bytes.size() >= flushBytes && !flush())
          return;
      }
    } catch (const ProtocolError &error) {
      refuse(std::string("Protocol error: ") + error.what());
    }
  }

private:
  ssize_t receive(std::span<char> buffer, uint64_t deadline) const {
    return nudge_read(socket, buffer.data(), buffer.size(), deadline);
  }

  bool flush() {
    const std::string bytes = std::exchange(replies.bytes, {});
    return bytes.empty() ||
           nudge_write(socket, bytes.data(), bytes.size(), NUDGE_FOREVER) == std::ssize(bytes);
  }

  // Closing with input unread would reset the connection, and the client might lose the reason.
  void refuse(const std::string &reason) {
    replies.error(reason);
    flush();
    shutdown(socket, SHUT_WR);
    char ignored[4096];
    const uint64_t deadline = nudge_deadline(lingerNs);
    while (nudge_now() < deadline && receive(ignored, deadline) > 0) {
    }
  }

  Store &store;
  int socket;
  Replies replies;
};

void serveConnection(void *argument) {
  const std::unique_ptr<Connection> connection(static_cast<Connection *>(argument));
  try {
    connection->serve();
  } catch (const std::bad_alloc &) {
    warnx("out of memory: dropping a client");
  }
}

struct Server {
  Store store;
  int listener;
};

void acceptClients(void *argument) {
  Server &server = *static_cast<Server *>(argument);
  for (;;) {
    const int socket = nudge_accept(server.listener, nullptr, nullptr, NUDGE_FOREVER);
    if (socket < 0) {
      warnx("cannot accept a client: %s", std::strerror(-socket));
      nudge_sleep(retryNs);
      continue;
    }
    auto *connection = new Connection(server.store, socket);
    if (nudge_task *task = nudge_spawn(serveConnection, connection)) {
      nudge_detach(task);
    } else {
      warn("cannot start a task for a client");
      delete connection;
    }
  }
}

struct Options {
  const char *address = "127.0.0.1";
  uint16_t port = 6379;
  nudge_config config{};
  const char *folder = nullptr;
};

int64_t number(const char *name, int64_t least, int64_t most) {
  const auto value = parseInteger(optarg);
  if (!value || *value < least || *value > most)
    errx(2, "%s takes a number from %ld to %ld, not '%s'", name, least, most, optarg);
  return *value;
}

Options parse(int argc, char **argv) {
  static const option known[] = {{"bind", required_argument, nullptr, 'b'},
                                 {"port", required_argument, nullptr, 'p'},
                                 {"workers", required_argument, nullptr, 'w'},
                                 {"quantum-us", required_argument, nullptr, 'q'},
                                 {"no-preemption", no_argument, nullptr, 'n'},
                                 {"help", no_argument, nullptr, 'h'},
                                 {}};
  Options options;
  for (int letter; (letter = getopt_long(argc, argv, "", known, nullptr)) != -1;) {
    switch (letter) {
    case 'b':
      options.address = optarg;
      break;
    case 'p':
      options.port = number("--port", 0, UINT16_MAX);
      break;
    case 'w':
      options.config.workers = number("--workers", 1, NUDGE_MAX_WORKERS);
      break;
    case 'q':
      options.config.quantum_ns = 1000 * number("--quantum-us", 1, 1'000'000);
      break;
    case 'n':
      options.config.no_preemption = true;
      break;
    default:
      std::fputs(usage, letter == 'h' ? stdout : stderr);
      std::exit(letter == 'h' ? 0 : 2);
    }
  }
  if (optind != argc - 1) {
    std::fputs(usage, stderr);
    std::exit(2);
  }
  options.folder = argv[optind];
  return options;
}

// Sets the port to the one that was taken.
int listenOn(Options &options) {
  sockaddr_in place{};
  place.sin_family = AF_INET;
  place.sin_port = htons(options.port);
  if (inet_pton(AF_INET, options.address, &place.sin_addr) != 1)
    errx(2, "'%s' is not an IPv4 address", options.address);
  auto *address = reinterpret_cast<sockaddr *>(&place);
  socklen_t size = sizeof place;
  const int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const int on = 1;
  if (listener < 0 || setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) < 0 ||
      setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) < 0 ||
      bind(listener, address, size) < 0 || listen(listener, SOMAXCONN) < 0 ||
      getsockname(listener, address, &size) < 0)
    err(1, "cannot listen on %s:%d", options.address, options.port);
  options.port = ntohs(place.sin_port);
  return listener;
}

} // namespace
} // namespace kv

// The server ends by a signal. Every write that it has answered is in the engine's log by then.
int main(int argc, char **argv) try {
  kv::Options options = kv::parse(argc, argv);
  const int listener = kv::listenOn(options);
  kv::Server server{kv::Store(options.folder), listener};
  std::printf("Listening on %s:%d\n", options.address, options.port);
  std::fflush(stdout);
  errx(1, "nudge_run: %s", std::strerror(-nudge_run(&options.config, kv::acceptClients, &server)));
} catch (const std::exception &error) {
  errx(1, "%s", error.what());
}
