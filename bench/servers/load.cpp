// The load generator. It talks to loopback only, never sleeps, and prints one line of JSON.
//
//   load poisson PORT SECONDS SEED RATE SHARE:AMOUNT...   UDP requests at RATE a second, open loop
//   load saturate PORT SECONDS SEED SHARE:AMOUNT...       UDP requests, a fixed number outstanding
//   load echo PORT SECONDS                                TCP messages, one on each connection
//
// With http:PORT, poisson and saturate send HTTP requests instead.
#include "transport.h"

#include <algorithm>
#include <array>
#include <cinttypes>
#include <cmath>
#include <memory>
#include <optional>
#include <random>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace {

constexpr size_t outstanding = 64;
constexpr size_t echoBytes = 64;
// Requests in this first part of a run are not measured.
constexpr double warmUpShare = 0.05;
// A reply that comes later than this share of the run after its end is lost. So a server that
// lets its long requests pile up cannot pass for one that holds the load.
constexpr double graceShare = 0.025;
// A server that has been silent for this long has nothing more to say.
constexpr int64_t silenceNs = 100'000'000;
// A pause of this length is the machine's doing, since no call that the generator makes waits.
constexpr int64_t stallNs = 100'000;

// One kind of request in a mix.
struct Kind {
  double share;
  uint64_t amount;
  std::optional<uint64_t> result;
};

// Sends a random sequence of requests, in which each kind has exactly its share.
class Client {
public:
  Client(Transport &transport, std::vector<Kind> mix, size_t length, std::mt19937_64 &random)
      : kinds(std::move(mix)), transport(transport) {
    double share = 0;
    for (size_t kind = 0; kind < kinds.size(); kind++) {
      share += kinds[kind].share;
      sequence.resize(std::lround(share * static_cast<double>(length)), kind);
    }
    std::ranges::shuffle(sequence, random);
  }

  size_t kindOf(uint64_t id) const { return sequence[id % sequence.size()]; }

  void sendNext() {
    transport.send({.id = sent, .amount = kinds[kindOf(sent)].amount, .result = 0});
    sent++;
  }

  // Returns the replies that have come, without waiting.
  std::span<const Request> receive() {
    const auto fresh = transport.receive();
    for (const Request &reply : fresh) {
      std::optional<uint64_t> &expected = kinds[kindOf(reply.id)].result;
      if (reply.id >= sent || reply.result != expected.value_or(reply.result))
        fail("a reply is wrong", EBADMSG);
      expected = reply.result;
    }
    answered += fresh.size();
    return fresh;
  }

  // Leaves the server idle for the next run.
  void drain() {
    for (int64_t heard = nowNs(); answered < sent && nowNs() - heard < silenceNs;)
      if (!receive().empty())
        heard = nowNs();
  }

  std::vector<Kind> kinds;
  uint64_t sent = 0;
  uint64_t answered = 0;

private:
  Transport &transport;
  std::vector<size_t> sequence;
};

// A lost request has an infinite latency.
void printKind(std::vector<double> &latencies) {
  std::ranges::sort(latencies);
  const auto percentile = [&](size_t percent) {
    const double us = latencies.empty() ? 0 : latencies[(latencies.size() * percent - 1) / 100];
    return std::isinf(us) ? "Infinity" : std::to_string(us);
  };
  std::printf(R"({"count": %zu, "p50_us": %s, "p99_us": %s})", latencies.size(),
              percentile(50).c_str(), percentile(99).c_str());
}

void poisson(Transport &transport, double seconds, std::mt19937_64 &random, double rate,
             const std::vector<Kind> &mix) {
  // Given their number, Poisson arrivals are independent and uniform in time.
  std::vector<int64_t> due(std::max(std::lround(rate * seconds), 1L));
  const auto lengthNs = static_cast<int64_t>(seconds * 1e9);
  std::ranges::generate(due, [&] { return std::uniform_int_distribution(0L, lengthNs)(random); });
  std::ranges::sort(due);
  Client client(transport, mix, due.size(), random);
  std::vector<double> latencyUs(due.size(), INFINITY);

  const auto endNs = static_cast<int64_t>(seconds * (1 + graceShare) * 1e9);
  const int64_t start = nowNs();
  int64_t stalledNs = 0;
  for (int64_t now = 0; now < endNs && client.answered < due.size();) {
    if (client.sent < due.size() && due[client.sent] <= now)
      client.sendNext();
    const auto replies = client.receive();
    const int64_t before = std::exchange(now, nowNs() - start);
    if (now - before > stallNs)
      stalledNs += now - before;
    for (const Request &reply : replies)
      latencyUs[reply.id] = static_cast<double>(now - due[reply.id]) / 1e3;
  }
  const uint64_t lost = due.size() - client.answered;
  client.drain();

  std::vector<std::vector<double>> byKind(mix.size());
  for (size_t id = 0; id < due.size(); id++)
    if (static_cast<double>(due[id]) >= warmUpShare * seconds * 1e9)
      byKind[client.kindOf(id)].push_back(latencyUs[id]);
  std::printf(R"({"lost": %)" PRIu64 R"(, "stalled": %f, "kinds": [)", lost,
              static_cast<double>(stalledNs) / static_cast<double>(lengthNs));
  for (auto &latencies : byKind) {
    printKind(latencies);
    std::fputs(&latencies == &byKind.back() ? "]}\n" : ", ", stdout);
  }
}

// Calls `step` for that long, after a warm-up. Returns the sum of its results, for each second.
template <class Step> double perSecond(double seconds, Step step) {
  const auto runFor = [&](double length) {
    const int64_t start = nowNs();
    double done = 0;
    double elapsed = 0;
    while (elapsed < length) {
      done += static_cast<double>(step());
      elapsed = static_cast<double>(nowNs() - start) / 1e9;
    }
    return done / elapsed;
  };
  runFor(seconds * warmUpShare);
  const double rate = runFor(seconds);
  if (rate == 0)
    fail("the server does not answer", ETIMEDOUT);
  return rate;
}

void saturate(Transport &transport, double seconds, std::mt19937_64 &random,
              const std::vector<Kind> &mix) {
  // A short sequence, repeated, keeps the shares exact wherever the run stops.
  Client client(transport, mix, 200, random);
  const double rate = perSecond(seconds, [&] {
    while (client.sent - client.answered < outstanding)
      client.sendNext();
    return client.receive().size();
  });
  client.drain();
  std::printf(R"({"rate": %f, "results": [)", rate);
  for (const Kind &kind : client.kinds)
    std::printf("%" PRIu64 "%s", kind.result.value_or(0),
                &kind == &client.kinds.back() ? "]}\n" : ", ");
}

// Visits the connections in turn, without a poller, so as to be cheaper than any server.
void echo(uint16_t port, double seconds) {
  const std::string message(echoBytes, 'e');
  const auto ask = [&](int socket) { sendOn(socket, message.data(), message.size()); };
  std::array<int, outstanding> sockets;
  for (int &socket : sockets) {
    socket = connectTo(SOCK_STREAM, port);
    ask(socket);
  }
  size_t turn = 0;
  size_t early = 0;
  const double rate = perSecond(seconds, [&] {
    const int socket = sockets[turn++ % sockets.size()];
    char reply[2 * echoBytes];
    const ssize_t size = recv(socket, reply, sizeof reply, MSG_DONTWAIT);
    if (size < 0 && errno == EAGAIN) {
      early++;
      return 0;
    }
    if (size < 0 || std::string_view(reply, size) != message)
      fail("an echo is wrong", size < 0 ? errno : EBADMSG);
    ask(socket);
    return 1;
  });
  std::printf("{\"rate\": %f, \"waiting\": %f}\n", rate,
              static_cast<double>(early) / static_cast<double>(turn));
}

[[noreturn]] void usage() {
  std::fputs("usage: load poisson PORT SECONDS SEED RATE SHARE:AMOUNT...\n"
             "       load saturate PORT SECONDS SEED SHARE:AMOUNT...\n"
             "       load echo PORT SECONDS\n"
             "With http:PORT, poisson and saturate send HTTP requests.\n"
             "The numbers are above zero, and the shares add up to 1.\n",
             stderr);
  std::exit(2);
}

double number(const std::string &word, double most) {
  char *rest = nullptr;
  const double value = std::strtod(word.c_str(), &rest);
  if (*rest != '\0' || !(value > 0 && value <= most))
    usage();
  return value;
}

std::vector<Kind> parseMix(std::span<const std::string> words) {
  std::vector<Kind> mix;
  double total = 0;
  for (const std::string &word : words) {
    const size_t colon = word.find(':');
    if (colon == std::string::npos)
      usage();
    mix.push_back({number(word.substr(0, colon), 1),
                   static_cast<uint64_t>(number(word.substr(colon + 1), 1e12)), std::nullopt});
    total += mix.back().share;
  }
  if (std::abs(total - 1) > 1e-9)
    usage();
  return mix;
}

} // namespace

int main(int argc, char **argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() < 3)
    usage();
  const bool http = words[1].starts_with("http:");
  const auto port = static_cast<uint16_t>(number(words[1].substr(http ? 5 : 0), UINT16_MAX));
  const double seconds = number(words[2], 60);
  if (words[0] == "echo" && words.size() == 3) {
    echo(port, seconds);
    return 0;
  }
  if (words.size() < 5)
    usage();
  std::mt19937_64 random(static_cast<uint64_t>(number(words[3], 1e15)));
  std::unique_ptr<Transport> transport;
  if (http)
    transport = std::make_unique<Http>(port);
  else
    transport = std::make_unique<Udp>(port);
  if (words[0] == "saturate")
    saturate(*transport, seconds, random, parseMix(std::span(words).subspan(4)));
  else if (words[0] == "poisson")
    poisson(*transport, seconds, random, number(words[4], 1e7),
            parseMix(std::span(words).subspan(5)));
  else
    usage();
}
